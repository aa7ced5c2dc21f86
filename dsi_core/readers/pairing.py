"""From files to one profile: a target, a drafter and their acceptance."""

import csv
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..profile import Profile


def load_profile(paths: Sequence[Path]) -> tuple[Profile, list[str]]:
    """The profile that files describe, and warnings. Its acceptance may be None."""
    try:
        return parse_profile([(path.name, path.read_bytes()) for path in paths])
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None


def parse_profile(files: Sequence[tuple[str, bytes]]) -> tuple[Profile, list[str]]:
    """`load_profile` for (name, content) pairs, such as uploads."""
    text = files[0][1].decode("utf-8-sig", errors="replace")
    if text.lstrip().startswith("{"):
        return Profile.from_json(text), []
    models = [
        {"name": row.get("model"), "tpot_ms": row.get("tpot_ms"), "ttft_ms": row.get("ttft_ms") or None}
        for row in csv.DictReader(text.splitlines())
    ]
    return Profile.parse(dict(zip(("target", "drafter"), models, strict=False))), []
