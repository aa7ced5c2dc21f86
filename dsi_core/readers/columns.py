"""What a table's column means, by its name. The names are in assets/table-columns.toml."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache

from ..assets import asset_path
from ..errors import InputError, quoted
from .decoding import clean_name
from .quantities import split_unit
from .questions import RATE
from .runs import Role

LATENCIES = ("tpot", "ttft")
_ROLE_WORDS: dict[str, Role] = {
    "target": "target",
    "verifier": "target",
    "drafter": "drafter",
    "draft": "drafter",
}
_MEAN = re.compile(r"\b(?:mean|avg|average)\b")
_MEDIAN = re.compile(r"\b(?:median|p50)\b")


@dataclass(frozen=True)
class Column:
    index: int
    label: str
    meaning: str
    unit: str | None
    role: Role | None
    """In a table with both models on one row, whose column this is."""
    rank: tuple[bool, int, bool]
    """Among columns of one meaning, the lowest is read."""
    caveat: str | None


def role_named(text: str) -> Role | None:
    return _ROLE_WORDS.get(text.lower().removesuffix(" model"))


def recognise(header: list[str]) -> list[Column]:
    found = (_column(index, label) for index, label in enumerate(header) if label[:1].isalpha())
    return [column for column in found if column]


def preferred(columns: list[Column]) -> dict[str, Column]:
    """One column for each meaning."""
    best: dict[str, Column] = {}
    for column in sorted(columns, key=lambda column: (column.role is None, column.rank)):
        first = best.setdefault(column.meaning, column)
        is_tie = (first.rank, first.role) == (column.rank, column.role) and first is not column
        if is_tie and column.meaning == "tpot":
            raise InputError(
                f"Columns {quoted(first.label)} and {quoted(column.label)} both give the latency. "
                "Remove one, or name them target_ms and drafter_ms."
            )
    return best


@cache
def _vocabulary() -> tuple[dict[str, tuple[str, int]], dict[str, str], list[str]]:
    """Each name's meaning and rank, what to warn of, and the names that lean on a unit."""
    data = tomllib.loads(asset_path("table-columns.toml").read_text(encoding="utf-8"))
    meanings = {
        name: (meaning, rank)
        for meaning, names in data["names"].items()
        for rank, name in enumerate(names)
    }
    return (
        meanings,
        {name: c["warning"] for c in data["caveats"] for name in c["names"]},
        data["weak_without_unit"],
    )


def _column(index: int, label: str) -> Column | None:
    meanings, caveats, weak_without_unit = _vocabulary()
    phrase, unit = split_unit(label)
    phrase, medians = _MEDIAN.subn("", _MEAN.sub("", phrase))
    name, role = " ".join(phrase.split()), None
    if name not in meanings:
        parts = name.split()
        role = next(filter(None, map(role_named, parts)), None)
        name = " ".join(part for part in parts if not role_named(part))
    if name not in meanings:
        name = re.sub(r" per tok(?:en)?$", "", name)
    if not name:
        # "ms/token", "tokens/s" and "target_ms" are latencies; "target" is a model's name.
        name = "model" if unit is None and role else "per token" if unit not in (None, "%") else ""
    if name not in meanings:
        return None
    meaning, rank = meanings[name]
    if unit == RATE and meaning != "tpot":
        return None
    is_weak = unit is None and name in weak_without_unit
    return Column(
        index,
        clean_name(label),
        meaning,
        unit,
        role,
        (is_weak, rank, medians > 0),
        caveats.get(name),
    )
