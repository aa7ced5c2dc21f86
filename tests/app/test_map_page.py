import base64
import json

import numpy as np
import pytest
from processes import descendants
from streamlit.testing.v1 import AppTest

from dsi_app.map import grids
from dsi_core.analysis.sweep import sweep


def map_page():
    from dsi_app import state
    from dsi_app.views import map

    state.open_link()
    map.render()


def visit(**query):
    app = AppTest.from_function(map_page, default_timeout=60)
    app.query_params.update({name: str(value) for name, value in {"servers": 1, **query}.items()})
    assert not app.run().exception
    return app


def charts(app):
    return [json.loads(chart.proto.spec)["data"] for chart in app.get("plotly_chart")]


def panels(app):
    return [json.loads(panel.proto.json) for panel in app.get("bidi_component")]


def cells(panel):
    """Indexed by acceptance in percent, then by drafter latency in percent less one."""
    return np.frombuffer(base64.b64decode(panel["cells"]), "<f4").reshape(100, 101).T


def test_the_panels_show_dsis_losses_and_none_for_planned_dsi():
    si, _, _, dsi, planned, _ = panels(visit())
    assert cells(si)[20, 49] < 1 < cells(si)[80, 49]
    assert cells(dsi)[80, 4] == pytest.approx(0.894, abs=1e-3)
    assert cells(planned).min() >= 1


def test_a_link_chooses_whose_lookahead_is_shown():
    dsi, si = (cells(panels(visit(best_lookahead=name))[5]) for name in ("nonsense", "si"))
    assert si[80, 1] == 11
    assert (dsi == 1).all()  # With one server all tie, and rounding must not pick among them.


@pytest.mark.parametrize(
    ("query", "limit"),
    [
        ({"acceptance": 0}, 1),
        ({"acceptance": 1}, 29.4 / 2.5),
        ({"drafter_ms": 29.4}, 1),
        ({"drafter_ms": 60}, 1),
        ({"drafter_ms": 0.001, "acceptance": 0.5}, 2),
    ],
)
def test_no_curve_passes_the_limit_at_the_edges(query, limit):
    by_lookahead, by_servers = charts(visit(**query))
    for *curves, limit_line in (by_lookahead, by_servers):
        assert limit_line["y"][0] == pytest.approx(limit, rel=1e-3)
        assert max(max(curve["y"]) for curve in curves) <= limit + 1e-3


def test_sweeping_ahead_fills_only_the_gaps_and_leaves_no_process():
    earlier, sweeps = set(descendants("sweeper")), {2: "known"}
    grids.fill_in_idle_time(sweeps, [2, 3])
    assert sweeps[2] == "known"
    for algorithm, times in sweep(3).times.items():
        np.testing.assert_allclose(sweeps[3].times[algorithm], times, rtol=1e-12)
    assert set(descendants("sweeper")) <= earlier


def test_a_sweeper_that_dies_leaves_the_sweeps_to_visitors():
    sweeps = {}
    grids.fill_in_idle_time(sweeps, ["not a number", 3])
    assert sweeps == {}
