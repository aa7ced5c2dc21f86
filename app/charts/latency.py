"""Total latency: one run as bars, and many runs as marks beneath them."""

import plotly.graph_objects as go

from dsi_core import Trace
from dsi_core.analysis.comparison import Comparison

from ..theme import LIMIT_COLOUR, LOOKS
from .base import GUIDE_COLOUR, Fields, axis, figure, line

_MARKS_OFFSET = 0.36


def latency_chart(trace: Trace, comparison: Comparison | None = None) -> go.Figure:
    rows = list(range(len(trace.runs)))
    labels = [run.algorithm.label for run in trace.runs]
    bars = {
        "type": "bar",
        "orientation": "h",
        "name": "This run",
        "x": [run.elapsed_ms for run in trace.runs],
        "y": rows,
        "width": 0.42 if comparison else 0.6,
        "marker": {"color": [LOOKS[run.algorithm].colour for run in trace.runs]},
        "customdata": labels,
        "texttemplate": "%{x:,.4~r} ms",
        "insidetextanchor": "start",
        "constraintext": "none",
        "hovertemplate": "%{customdata}, this run: %{x:,.1f} ms<extra></extra>",
    }
    return figure(
        [bars, *(_statistics(comparison) if comparison else [])],
        xaxis=axis(f"Total latency (ms, {trace.source})", rangemode="tozero", showgrid=True),
        yaxis=axis("", tickvals=rows, ticktext=labels, showgrid=False, zeroline=False)
        | {"range": [len(rows) - 0.35, -0.45]},
        showlegend=comparison is not None,
        left_px=80,
    )


def progress_chart(trace: Trace) -> go.Figure:
    """Tokens over time."""
    curves = []
    for run in trace.runs:
        # A pass commits several tokens at one instant, and only the last makes a corner.
        tokens_at_ms = {0.0: 0} | {round(c.time_ms, 3): c.position for c in run.commits}
        hover = "%{y} tokens at %{x:,.1f} ms"
        curve = line(run.algorithm, [*tokens_at_ms], [*tokens_at_ms.values()], hovertemplate=hover)
        curve["line"]["shape"] = "hv"
        curves.append(curve)
    return figure(
        curves,
        xaxis=axis(f"Time (ms, {trace.source})", rangemode="tozero"),
        yaxis=axis("Tokens committed", rangemode="tozero"),
        showlegend=True,
    )


def _statistics(comparison: Comparison) -> list[Fields]:
    results = list(comparison.results.values())
    rows = [row + _MARKS_OFFSET for row in range(len(results))]

    def marks(name: str, symbol: str, totals_ms: list[float]) -> Fields:
        outline = {"color": GUIDE_COLOUR, "width": 2 if symbol == "line-ns" else 0}
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": totals_ms,
            "y": rows,
            "marker": {"symbol": symbol, "size": 9, "color": GUIDE_COLOUR, "line": outline},
            "hovertemplate": f"{name} of {comparison.runs:,} runs: %{{x:,.1f}} ms<extra></extra>",
        }

    intervals = {"array": [r.ci95_ms for r in results], "color": GUIDE_COLOUR, "width": 0}
    limit = {
        "type": "scatter",
        "mode": "lines",
        "name": "Limit",
        "x": [comparison.limit_ms] * 2,
        "y": [-1, len(results)],
        "line": {"color": LIMIT_COLOUR, "dash": "dash", "width": 2},
        "hoverinfo": "skip",
    }
    return [
        marks("Mean", "circle", [r.mean_ms for r in results]) | {"error_x": intervals},
        marks("Median", "line-ns", [r.median_ms for r in results]),
        marks("p95", "triangle-left", [r.p95_ms for r in results]),
        limit,
    ]
