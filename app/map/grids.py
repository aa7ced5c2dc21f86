"""The Map's sweeps, one for each number of servers, which all visitors share."""

from dataclasses import replace
from functools import cache
from threading import Lock, Thread

from dsi_core.analysis.sweep import Sweep, sweep
from dsi_core.limits import APP_MAX_SERVERS

# A visitor who asks for a sweep that is under way waits for it, and for no other.
_LOCKS = {servers: Lock() for servers in range(1, APP_MAX_SERVERS + 1)}
_STARTED = Lock()


def grid(servers: int) -> Sweep:
    with _LOCKS[servers]:
        return _swept(servers)


def sweep_ahead(servers: int) -> None:
    """Work out the others in the background, nearest first, so that the slider finds them ready."""
    if _STARTED.acquire(blocking=False):
        order = sorted(_LOCKS, key=lambda other: abs(other - servers))
        Thread(target=lambda: [grid(other) for other in order], daemon=True).start()


@cache
def _swept(servers: int) -> Sweep:
    return replace(sweep(servers), plans=None)
