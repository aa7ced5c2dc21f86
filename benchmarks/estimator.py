"""Fits the engines' constants, and prints the estimator's errors as Markdown tables.

The fit uses the rows of assets/decode-latencies.csv marked `fit`; those marked `check` only test
it. With --write, the constants go to assets/engines.csv instead.
"""

import csv
import sys
from collections.abc import Sequence
from statistics import median

from dsi_core.assets import asset_path
from dsi_core.hardware.calibration import Published, fit, left_out_errors, published
from dsi_core.hardware.engines import DTYPE_BITS, Engine, engines


def write(fitted: Sequence[Engine]) -> None:
    with asset_path("engines.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(Engine.model_fields)
        for engine in fitted:
            table.writerow(v if isinstance(v, str) else f"{v:g}" for _, v in engine)


def print_summary(name: str, errors: Sequence[float]) -> None:
    sizes = [abs(error) for error in errors]
    past = sum(size > 0.25 for size in sizes)
    print(f"| {name} | {len(sizes)} | {median(sizes):.1%} | {max(sizes):.1%} | {past} |")


def print_rows(latencies: Sequence[Published]) -> None:
    print("\n| Use | Engine | Model | GPUs | Context | Published ms | Estimated ms | Error |")
    print("|---|---|---|---|--:|--:|--:|--:|")
    for latency in latencies:
        server = latency.server
        print(
            f"| {'fit' if latency.is_fitted else 'check'} | {server.engine.name} "
            f"| {server.model.name}, {server.dtype} "
            f"| {server.tensor_parallel} × {server.device.id} | {server.context} "
            f"| {latency.ms_per_token:.2f} | {server.pass_ms():.2f} | {latency.error():+.0%} |"
        )


def main() -> None:
    fitted = [latency for latency in published() if latency.is_fitted]
    refitted = [fit(engine, fitted) for engine in engines().values()]
    if "--write" in sys.argv:
        write(refitted)
        return
    print(*map(repr, refitted), sep="\n")
    checks = [latency for latency in published() if not latency.is_fitted]
    full = [latency for latency in checks if DTYPE_BITS[latency.server.dtype] == 16]
    quantised = [latency for latency in checks if latency not in full]
    print("\n| Latencies | Count | Median error | Worst | Past 25% |\n|---|--:|--:|--:|--:|")
    print_summary("Fitted", [latency.error() for latency in fitted])
    print_summary("Fitted, each left out in turn", left_out_errors())
    print_summary("Not fitted, 16 bits", [latency.error() for latency in full])
    print_summary("Not fitted, 8 and 4 bits", [latency.error() for latency in quantised])
    print_rows([*fitted, *full, *quantised])


if __name__ == "__main__":
    main()
