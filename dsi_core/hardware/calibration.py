"""Published latencies, and the fit of each engine's constants to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from .catalogue import rows
from .devices import find_device, find_interconnect
from .engines import Engine, find_engine
from .estimator import Server
from .models import find_model

# Every engine starts here, and a constant that its latencies say nothing about stays here.
_PRIOR = {"bandwidth_share": 0.85, "layer_ms": 0.1, "host_layer_ms": 1.0, "all_reduce_ms": 0.005}
# How far each may plausibly be from that, as a logarithm, and the same for a published latency.
_PRIOR_SPREAD = {"bandwidth_share": 0.15, "layer_ms": 1, "host_layer_ms": 1, "all_reduce_ms": 1}
_LATENCY_SPREAD = 0.03
_STEPS = 30
_NUDGE = 1e-5


@dataclass(frozen=True)
class Published:
    server: Server
    ms_per_token: float
    is_fitted: bool
    """The others only check the fit."""

    def error(self, engine: Engine | None = None) -> float:
        """The estimate over the published latency, less one."""
        server = self.server.replace(engine=engine) if engine else self.server
        return server.pass_ms() / self.ms_per_token - 1


@cache
def published() -> list[Published]:
    return [_published(row) for row in rows("decode-latencies.csv")]


def fit(engine: Engine, latencies: Sequence[Published]) -> Engine:
    """Gauss-Newton on logarithms. A constant that is 0 is a cost that the engine does not have."""
    own = [latency for latency in latencies if latency.server.engine.name == engine.name]
    names = [name for name in _PRIOR if getattr(engine, name)]
    prior = np.log([_PRIOR[name] for name in names])
    spread = np.array([_PRIOR_SPREAD[name] for name in names])

    def with_constants(logs: NDArray[np.float64], digits: int = 17) -> Engine:
        values = (float(f"{value:.{digits}g}") for value in np.exp(logs))
        return engine.replace(**dict(zip(names, values, strict=True)))

    def residuals(logs: NDArray[np.float64]) -> NDArray[np.float64]:
        errors = np.log1p([latency.error(with_constants(logs)) for latency in own])
        return np.concatenate([errors / _LATENCY_SPREAD, (logs - prior) / spread])

    logs = prior
    for _ in range(_STEPS):
        here = residuals(logs)
        slopes = [(residuals(logs + nudge) - here) / _NUDGE for nudge in _NUDGE * np.eye(len(logs))]
        logs = logs - np.linalg.lstsq(np.transpose(slopes), here)[0] / 2
    return with_constants(logs, digits=3)


def left_out_errors() -> list[float]:
    """For each fitted latency, its error when the constants are fitted without it."""
    fitted = [latency for latency in published() if latency.is_fitted]
    return [
        latency.error(fit(latency.server.engine, [rest for rest in fitted if rest is not latency]))
        for latency in fitted
    ]


def published_scaling() -> dict[int, float]:
    """Latency over that on one GPU, for the one model that is fitted on several."""
    series = {
        latency.server.tensor_parallel: latency.ms_per_token
        for latency in published()
        if latency.is_fitted and latency.server.engine.name == "gpt-fast"
    }
    return {gpus: ms / series[1] for gpus, ms in series.items()}


def _published(row: dict[str, str]) -> Published:
    device = find_device(row["gpu"])
    server = Server(
        model=find_model(row["model"]),
        device=device,
        engine=find_engine(row["engine"]),
        interconnect=find_interconnect(device.interconnect),
        dtype=row["dtype"],
        tensor_parallel=int(row["tensor_parallel"]),
        context=int(row["context"]),
    )
    return Published(server, float(row["ms_per_token"]), row["use"] == "fit")
