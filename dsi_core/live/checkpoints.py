"""Finds a model in a folder, the hub's cache or the hub: safetensors and data files only."""

import json
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from ..errors import InputError, quoted

_WEIGHTS = "model*.safetensors"
_INDEX = "model.safetensors.index.json"
_WANTED = (
    _WEIGHTS,
    _INDEX,
    "config.json",
    "generation_config.json",
    "tokenizer*",
    "*_tokens*.json",
    "chat_template.*",
    "vocab.json",
    "merges.txt",
)


@dataclass(frozen=True)
class Download:
    """What a model still lacks."""

    model: str
    file_bytes: dict[str, int]

    @property
    def total_bytes(self) -> int:
        return sum(self.file_bytes.values())


def local_folder(model: str) -> Path | None:
    """The model's folder if all of it is here. This never touches the network."""
    from huggingface_hub import try_to_load_from_cache

    folder = Path(os.path.expanduser(model))  # noqa: PTH111 - pathlib raises for an unknown ~user
    if os.path.isdir(folder):  # noqa: PTH112 - pathlib raises for a name that is too long
        if not _is_complete(folder):
            raise InputError(
                f"The folder {quoted(model)} needs config.json, a tokenizer and safetensors "
                "weights, as `save_pretrained` writes them. Pickled weights are never loaded."
            )
        return folder
    try:
        config = try_to_load_from_cache(model, "config.json")
    except ValueError:
        raise _unknown(model) from None
    is_here = isinstance(config, str) and _is_complete(Path(config).parent)
    return Path(str(config)).parent if is_here else None


def pending_downloads(models: Iterable[str]) -> list[Download]:
    """Asks the hub for the sizes of those that are not here."""
    return [_pending_download(model) for model in dict.fromkeys(models) if not local_folder(model)]


def _pending_download(model: str) -> Download:
    import huggingface_hub as hub

    try:
        files = [file.rfilename for file in hub.model_info(model, timeout=20).siblings or ()]
        wanted = [f for f in files if "/" not in f and any(fnmatch(f, kind) for kind in _WANTED)]
        missing = [f for f in wanted if not isinstance(hub.try_to_load_from_cache(model, f), str)]
        sizes = {f: hub.get_hf_file_metadata(hub.hf_hub_url(model, f)).size or 0 for f in missing}
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise _unknown(model, error) from None
    if not any(fnmatch(name, _WEIGHTS) for name in wanted):
        raise InputError(f"{quoted(model)} has no safetensors weights. Choose a model that has.")
    return Download(model, sizes)


def download(pending: Download, on_bytes: Callable[[int], None] = lambda _: None) -> None:
    """Reports the bytes so far, a few times a second. `on_bytes` may raise to give up."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    received_bytes, is_abandoned = 0, False

    class Counting(tqdm):
        def __init__(self, *arguments: object, **options: object) -> None:
            super().__init__(*arguments, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal received_bytes
            if is_abandoned:
                raise InterruptedError
            received_bytes += int(n or 0)

    def fetch_all() -> None:
        # Weights go last, so that a folder that has them is complete.
        for name in sorted(pending.file_bytes, key=lambda name: fnmatch(name, _WEIGHTS)):
            hf_hub_download(pending.model, name, tqdm_class=Counting)

    executor = ThreadPoolExecutor(1)
    try:
        fetching = executor.submit(fetch_all)
        while wait([fetching], timeout=0.2).not_done:
            on_bytes(min(received_bytes, pending.total_bytes))
    finally:
        is_abandoned = True
        executor.shutdown(wait=False)
    if error := fetching.exception():
        raise InputError(
            f"Downloading {quoted(pending.model)} failed ({_first_line(error)}). "
            "Check the connection and the free disk space, then try again."
        )
    on_bytes(pending.total_bytes)


def fetch(model: str) -> Path:
    """The model's folder, downloaded if need be: a worker on another machine has its own cache."""
    for pending in pending_downloads([model]):
        download(pending)
    folder = local_folder(model)
    if folder is None:
        raise InputError(f"{quoted(model)} lacks a config or a tokenizer. Choose another model.")
    return folder


def _is_complete(folder: Path) -> bool:
    try:
        weights = set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values())
    except (OSError, ValueError, KeyError, TypeError):
        weights = {"model.safetensors"}
    has_tokenizer = any(folder.glob("tokenizer*")) or (folder / "vocab.json").exists()
    return has_tokenizer and all((folder / name).exists() for name in {"config.json", *weights})


def _unknown(model: str, error: BaseException | None = None) -> InputError:
    detail = f" ({_first_line(error)})" if error else ""
    return InputError(
        f"{quoted(model)} is not a folder, and the Hugging Face hub does not serve it{detail}. "
        "Check the name and the connection; a gated model needs `hf auth login`."
    )


def _first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")[:120]
