"""The flags that `dsi run` and `dsi profile measure` share, and the engine that they open."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from .output import printable

if TYPE_CHECKING:
    from ..live.engine import Engine

Target = Annotated[
    str | None, typer.Option("--target", metavar="MODEL", help="A hub id or a local folder.")
]
Drafter = Annotated[
    str | None, typer.Option("--drafter", metavar="MODEL", help="With the target's tokenizer.")
]
Raw = Annotated[bool, typer.Option("--raw", help="Skip the chat template.")]
Devices = Annotated[
    str,
    typer.Option(
        "--devices",
        metavar="LIST",
        help="One for all workers, or the drafter's and then each server's: cpu,cuda:0.",
    ),
]
Dtype = Annotated[
    str,
    typer.Option(
        "--dtype", help="float32, bfloat16 or float16. auto is 16-bit on a GPU, float32 on a CPU."
    ),
]
Temperature = Annotated[float, typer.Option("--temperature", help="0 is greedy.")]
Ray = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="A Ray cluster, or local for a private one."),
]


@contextmanager
def open_engine(
    target: str | None,
    drafter: str | None,
    servers: int,
    devices: str,
    dtype: str,
    ray_address: str | None,
) -> Iterator["Engine"]:
    from ..live.engine import Engine, require_live
    from ..live.pairs import default_pair
    from ..live.request import Setup, split_list

    if (target is None) != (drafter is None):
        raise InputError("Give both --target and --drafter, or neither for the default pair.")
    if target is None:
        target, drafter = default_pair().target, default_pair().drafter
    models = {"target": target, "drafter": drafter}
    setup = Setup.parse(
        models | {"servers": servers, "devices": split_list(devices), "dtype": dtype}
    )
    require_live()
    if ray_address is None:  # On a cluster, each node fetches its own copy.
        _download_missing([setup.target, setup.drafter])
    with Engine(setup, ray_address) as engine:
        yield engine


def tell(status: str) -> None:
    print(printable(status), file=sys.stderr, flush=True)


def _download_missing(models: list[str]) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    from ..live.checkpoints import download, pending_downloads

    missing = pending_downloads(models)
    for pending in missing:
        tell(f"To download: {pending.model}, {pending.total_bytes / 1e6:,.0f} MB")
    for pending in missing:
        columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn())
        with Progress(*columns, console=Console(stderr=True)) as progress:
            bar = progress.add_task("", total=pending.total_bytes)
            download(pending, lambda done: progress.update(bar, completed=done))  # noqa: B023
