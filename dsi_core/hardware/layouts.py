"""Every way to lay a pair out on some GPUs, and its long-run time per token at every acceptance.

Plain and SI are exact. So are DSI and Planned DSI with flat latencies; with real costs they are
tuned on a flat stand-in, and one short simulation measures how far the stand-in is off.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from .. import limits
from ..analysis import overlapped, planner, serial
from ..analysis.serial import Times
from ..analysis.timing import run_times_ms
from ..analysis.tuning import trial_patterns
from ..profile import ModelLatency, Profile
from ..scenario import Scenario
from ..schedule import Algorithm, Schedule
from ..simulation.costs import NS_PER_MS, to_ns
from .pool import Pool, ServerSize

ACCEPTANCES = np.arange(100) / 100

_LONGEST_SI_LOOKAHEAD = 256
_SEARCHED_ACCEPTANCES = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97)
_SIMULATED_DRAFTS = 700
# Past this ratio of an 8-token pass to a 1-token pass, capping the width can pay.
_STEEP = 1.2


@dataclass(frozen=True)
class Layout:
    schedule: Schedule
    """The best found at the plan's acceptance, like `ms_per_token`."""
    size: ServerSize
    servers: int
    gpus: int
    ms_per_token: float
    curve_ms: Times = field(compare=False, repr=False)
    """At each of `ACCEPTANCES`, tuned for it."""
    drafter_is_apart: bool = False
    is_exact: bool = True

    @property
    def algorithm(self) -> Algorithm:
        return self.schedule.algorithm

    def describe(self) -> str:
        """Such as `3 servers × 2 GPUs + drafter`."""
        gpus = self.size.gpus
        parts = f"{self.servers} server{'s' * (self.servers > 1)} × {gpus} GPU{'s' * (gpus > 1)}"
        if self.drafter_is_apart:
            return f"{parts} + drafter"
        return parts if self.algorithm is Algorithm.PLAIN else f"{parts}, shared"


def layouts(pool: Pool, gpus: int, acceptance: float) -> Iterator[Layout]:
    """All that take at most `gpus`, but for those with more servers than drafts can keep busy."""
    for size in pool.sizes:
        if size.gpus > gpus:
            continue
        plain_ms = size.target.tpot_ms
        flat_curve = np.full(len(ACCEPTANCES), plain_ms)
        yield Layout(Schedule(Algorithm.PLAIN), size, 1, size.gpus, plain_ms, flat_curve)
        if size.drafter_ms is not None:
            yield si_layout(size, size.drafter_ms, acceptance)
        most_servers = (gpus - pool.drafter_gpus) // size.gpus
        if pool.drafter is None or not most_servers:
            continue
        if size.drafter_ms is None or pool.drafter.tpot_ms < size.drafter_ms:
            apart = si_layout(size, pool.drafter.tpot_ms, acceptance, pool.link_ms)
            yield replace(apart, gpus=size.gpus + pool.drafter_gpus, drafter_is_apart=True)
        profile = Profile(
            target=size.target, drafter=pool.drafter, acceptance=acceptance, link_ms=pool.link_ms
        )
        busy_ms = _round_trip_ms(profile, servers=1) + size.target.cancel_ms
        for servers in range(1, min(most_servers, math.ceil(busy_ms / pool.drafter.tpot_ms)) + 1):
            taken = servers * size.gpus + pool.drafter_gpus
            for schedule, ms, curve_ms in _overlapped(profile, servers):
                yield Layout(schedule, size, servers, taken, ms, curve_ms, True, profile.is_flat)


def si_layout(size: ServerSize, drafter_ms: float, acceptance: float, link_ms: float = 0) -> Layout:
    """A round's pass reads its drafts and the token before them."""
    lookaheads = np.arange(1, _LONGEST_SI_LOOKAHEAD + 1)
    acceptances = np.append(ACCEPTANCES, acceptance)[:, None]
    passes_ms = _pass_curve_ms(size.target) + 2 * link_ms
    times = serial.si_long_run(passes_ms, drafter_ms, acceptances, lookaheads)
    schedule = Schedule(Algorithm.SI, int(lookaheads[times[-1].argmin()]))
    best = times.min(axis=1)
    return Layout(schedule, size, 1, size.gpus, float(best[-1]), best[:-1])


@lru_cache(maxsize=64)
def _pass_curve_ms(target: ModelLatency) -> Times:
    return np.array([target.pass_ms(drafts + 2) for drafts in range(_LONGEST_SI_LOOKAHEAD)])


@lru_cache(maxsize=512)
def _overlapped(profile: Profile, servers: int) -> list[tuple[Schedule, float, Times]]:
    """DSI, then Planned DSI."""
    assert profile.acceptance is not None
    stand_in = ModelLatency(tpot_ms=min(_round_trip_ms(profile, servers), limits.MAX_LATENCY_MS))
    target, drafter = to_ns(stand_in.tpot_ms), to_ns(profile.drafter.tpot_ms)
    # Longer stretches than this repeat the same timetable, and `long_run` sums them in one.
    positions = int(np.clip(6 * target // drafter, 48, 400))
    long_run = partial(overlapped.long_run, target, drafter, servers=servers, positions=positions)
    largest = min(overlapped.distinct_lookaheads(target, drafter), positions // 4)
    dsi_plans = planner.dsi_as_plans(np.arange(1, largest + 1), servers)
    searched = partial(long_run, [*_SEARCHED_ACCEPTANCES, profile.acceptance])
    plans = np.concatenate([dsi_plans, planner.search(searched, target, drafter, servers, largest)])
    times = long_run(np.append(ACCEPTANCES, profile.acceptance), plans) / NS_PER_MS
    dsi_times = times[:largest]
    dsi = Schedule(Algorithm.DSI, int(dsi_times[:, -1].argmin()) + 1)
    planned = planner.to_schedule(plans[times[:, -1].argmin()].tolist())
    dsi_curve, planned_curve = dsi_times.min(axis=0), times.min(axis=0)
    if not profile.is_flat:
        flat = Profile(
            target=stand_in,
            drafter=ModelLatency(tpot_ms=profile.drafter.tpot_ms),
            acceptance=profile.acceptance,
        )
        real, ideal = _trial(profile, servers), _trial(flat, servers)
        dsi_curve *= real(dsi) / ideal(dsi)
        # Each candidate is scaled by what the trial runs make of a plan whose long run is known.
        scale = planned_curve[-1] / ideal(planned)
        rivals = {each: real(each) * scale for each in _variants(planned, profile)}
        rivals[replace(dsi, algorithm=Algorithm.PLANNED)] = dsi_curve[-1]
        planned = min(rivals, key=rivals.__getitem__)
        planned_curve = np.minimum(planned_curve * rivals[planned] / planned_curve[-1], dsi_curve)
    return [
        (schedule, float(curve[-1]), curve[:-1])
        for schedule, curve in ((dsi, dsi_curve), (planned, planned_curve))
    ]


def _round_trip_ms(profile: Profile, servers: int) -> float:
    """A pass of a typical width: what is drafted during a pass, unless stretches end sooner."""
    assert profile.acceptance is not None
    drafted = profile.target.tpot_ms / profile.drafter.tpot_ms
    stretch = 1 / max(1 - profile.acceptance, 1e-3)
    width = math.ceil(min(drafted, stretch * servers))
    return profile.target.pass_ms(width) + 2 * profile.link_ms


def _variants(planned: Schedule, profile: Profile) -> list[Schedule]:
    if profile.target.pass_ms(8) < _STEEP * profile.target.tpot_ms:
        return [planned]
    assert profile.acceptance is not None
    size = ServerSize(1, profile.target, None)
    drafts = si_layout(size, profile.drafter.tpot_ms, profile.acceptance).schedule.lookahead
    like_si = Schedule(Algorithm.PLANNED, drafts, (drafts,), max_width=drafts + 1)
    return [planned, like_si, *(replace(planned, max_width=width) for width in (2, 4, 8))]


def _trial(profile: Profile, servers: int) -> Callable[[Schedule], float]:
    """Times schedules on one short run whose stretches have just the expected lengths."""
    scenario = Scenario(profile=profile, servers=servers, tokens=_SIMULATED_DRAFTS)
    tokens = max(_SIMULATED_DRAFTS**2 // scenario.drafts_per_run, 40)
    scenario = scenario.replace(tokens=tokens)
    patterns = trial_patterns(scenario, 1)
    return lambda schedule: float(run_times_ms(scenario, schedule, patterns)[0])
