"""The Map's panels: drafter latency across, acceptance up."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from dsi_core import Algorithm, Scenario
from dsi_core.analysis.serial import Times
from dsi_core.analysis.sweep import ACCEPTANCES, DRAFTER_RATIOS, MAX_LOOKAHEAD, Sweep
from dsi_core.presets import presets

from ..text import chart_literal
from .base import Fields, axis, figure

# Colours need only a byte each. Exact values travel beside them as float32, for the hover text.
_LEVELS = 127
# Orange against blue survives every common colour blindness. Both sides leave the neutral
# middle quickly, so that a slowdown of a few percent shows.
_DIVERGING = [
    [0.0, "#6B2A00"],
    [0.3, "#D9731A"],
    [0.46, "#FBCB96"],
    [0.5, "#F1F1EF"],
    [0.54, "#BBD9EC"],
    [0.7, "#4A97C9"],
    [1.0, "#08306B"],
]
_SEQUENTIAL = [[0.0, "#F1F1EF"], [0.2, "#C9BEE3"], [0.5, "#8468BD"], [1.0, "#2D0F5E"]]
_INK, _HALO = "#1B2330", "#FFFFFF"
_X, _Y = [0.005, 1.005], [-0.005, 1.005]
# Fixed, because Plotly draws a figure again for each margin that it has to fit.
_MARGIN_PX = {"l": 48, "r": 48, "t": 24, "b": 48}


@dataclass(frozen=True)
class Panel:
    """The speed-up of one algorithm over the fastest of its rivals."""

    subject: Algorithm
    rivals: tuple[Algorithm, ...]
    span: int
    """The colour scale runs from 1/span to span."""

    @property
    def title(self) -> str:
        rivals = " and ".join(rival.label for rival in self.rivals)
        return f"{self.subject.label} over {'the best of ' * (len(self.rivals) > 1)}{rivals}"

    def speedups(self, sweep: Sweep) -> Times:
        fastest = np.min([sweep.times[rival] for rival in self.rivals], axis=0)
        return np.asarray(fastest / sweep.times[self.subject])


PAPER_PANELS = (
    Panel(Algorithm.SI, (Algorithm.PLAIN,), span=8),
    Panel(Algorithm.DSI, (Algorithm.PLAIN,), span=8),
    Panel(Algorithm.DSI, (Algorithm.SI,), span=2),
    Panel(Algorithm.DSI, (Algorithm.SI, Algorithm.PLAIN), span=2),
)
PLANNED_PANEL = Panel(Algorithm.PLANNED, (Algorithm.SI, Algorithm.PLAIN), span=2)


def speedup_map(panel: Panel, speedups: Times) -> go.Figure:
    ticks = [0.25, 0.5, 1, 2, 4, 8] if panel.span > 2 else [0.5, 0.7, 1, 1.4, 2]
    scale = _log_scale(speedups, 1 / panel.span, panel.span, ticks, "×")
    return _map(scale | {"colorscale": _DIVERGING}, "<b>%{customdata:.3f}×</b>")


def lookahead_map(lookaheads: NDArray[np.int64]) -> go.Figure:
    scale = _log_scale(lookaheads.astype(float), 1, MAX_LOOKAHEAD, [1, 2, 5, 10, 20, 50, 200], "")
    return _map(scale | {"colorscale": _SEQUENTIAL}, "<b>Lookahead %{customdata}</b>")


def _log_scale(values: Times, low: float, high: float, ticks: list[float], unit: str) -> Fields:
    def levels(of: Times) -> Times:
        return np.interp(np.log(of), np.log([low, high]), [-_LEVELS, _LEVELS])

    return {
        "z": np.ascontiguousarray(levels(values.T).round(), dtype=np.int8),
        "customdata": np.ascontiguousarray(values.T, dtype=np.float32),
        "zmin": -_LEVELS,
        "zmax": _LEVELS,
        "colorbar": {
            "tickvals": levels(np.array(ticks)).tolist(),
            "ticktext": [f"{tick:g}{unit}" for tick in ticks],
            "thickness": 10,
            "outlinewidth": 0,
            "xpad": 4,
            "ypad": 0,
        },
    }


def _map(cells: Fields, value_text: str) -> go.Figure:
    place = "Drafter latency %{x:.0%}<br>Acceptance %{y:.2f}<extra></extra>"
    heatmap = {
        "type": "heatmap",
        "x0": DRAFTER_RATIOS[0],
        "dx": DRAFTER_RATIOS[0],
        "y0": ACCEPTANCES[0],
        "dy": ACCEPTANCES[1],
        "hovertemplate": f"{value_text}<br>{place}",
        **cells,
    }
    fixed = {"fixedrange": True, "showgrid": False, "zeroline": False, "automargin": False}
    return figure(
        [heatmap, _preset_marks()],
        height=310,
        margin={**_MARGIN_PX, "pad": 2, "autoexpand": False},
        xaxis=axis("Drafter latency / target latency", range=_X, tickformat=".0%") | fixed,
        yaxis=axis("Acceptance", range=_Y) | fixed,
        showlegend=False,
        hovermode="closest",
        hoverdistance=1,
    )


def _preset_marks() -> Fields:
    profiles = [preset.profile for preset in presets().values()]
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [profile.drafter.tpot_ms / profile.target.tpot_ms for profile in profiles],
        "y": [profile.acceptance for profile in profiles],
        "ids": list(presets()),
        "text": [chart_literal(profile.name) for profile in profiles],
        "marker": {"size": 6, "color": _INK, "line": {"color": _HALO, "width": 1}},
        "hovertemplate": "%{text} (published)<extra></extra>",
    }


def own_mark_css(scenario: Scenario, container_key: str) -> str:
    """A star laid over each map. As part of the figures, each move would redraw all their cells."""
    profile = scenario.profile
    across = (profile.drafter.tpot_ms / profile.target.tpot_ms - _X[0]) / (_X[1] - _X[0])
    down = (_Y[1] - scenario.acceptance) / (_Y[1] - _Y[0])
    left, right, top, bottom = (_MARGIN_PX[side] for side in "lrtb")
    return f"""<style>.st-key-{container_key} .svg-container::after {{
      content: {'"★"' if across <= 1 else "none"};
      position: absolute;
      left: calc({left}px + {across:.4f} * (100% - {left + right}px));
      top: calc({top}px + {down:.4f} * (100% - {top + bottom}px));
      transform: translate(-50%, -50%);
      font-size: 20px;
      line-height: 1;
      color: {_HALO};
      -webkit-text-stroke: 1px {_INK};
      pointer-events: none;
    }}</style>"""
