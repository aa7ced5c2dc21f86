"""The model pairs on offer for live runs."""

import csv
from dataclasses import dataclass
from functools import cache

import psutil

from ..assets import asset_path


@dataclass(frozen=True)
class LivePair:
    name: str
    target: str
    drafter: str
    memory_gb: float
    """Free memory that it needs in float32, with one server."""


@cache
def live_pairs() -> tuple[LivePair, ...]:
    """From the largest to the smallest."""
    with asset_path("live-pairs.csv").open(encoding="utf-8", newline="") as rows:
        return tuple(
            LivePair(row["name"], row["target"], row["drafter"], float(row["memory_gb"]))
            for row in csv.DictReader(rows)
        )


@cache  # Asked again with a model loaded, the answer would shrink.
def default_pair() -> LivePair:
    """The largest that fits in this machine's memory."""
    free_gb = psutil.virtual_memory().available / 1e9
    return next((pair for pair in live_pairs() if pair.memory_gb <= free_gb), live_pairs()[-1])
