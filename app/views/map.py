"""Map: where each algorithm pays, over drafter latency and acceptance."""

from dataclasses import replace

import numpy as np
import streamlit as st

from dsi_core import Algorithm, ModelLatency, Profile, Scenario, load_preset
from dsi_core.analysis import curves
from dsi_core.analysis.sweep import Sweep, add_planned, sweep
from dsi_core.analysis.timing import latencies_ns
from dsi_core.limits import APP_MAX_SERVERS, MIN_LATENCY_MS

from .. import navigation, state
from ..charts import heatmaps
from ..charts.base import show
from ..charts.clicks import Click, clicked
from ..charts.curves import curves_chart
from ..race import sidebar

_PANELS_KEY = "map-panels"
_ROUNDING = 1e-6


def render() -> None:
    with st.sidebar:
        st.markdown("**Your pair** ☆")
        sidebar.preset_picker()
        sidebar.pair_numbers()
        click = clicked(_PANELS_KEY)
    if click and state.attempt(lambda: _open(click)):
        st.switch_page(navigation.page("race"))
    scenario = state.scenario()
    _show_header(scenario)
    st.html(heatmaps.own_mark_css(scenario, _PANELS_KEY))
    with st.container(key=_PANELS_KEY):
        cells = [*st.columns(3), *st.columns(3)]
    for panel, cell in zip(heatmaps.PAPER_PANELS, cells, strict=False):
        with cell:
            _show_panel(panel, _sweep(scenario.servers, with_planned=False))
    with cells[5]:
        _show_lookaheads(_sweep(scenario.servers, with_planned=False))
    _show_curves(scenario)
    with cells[4]:  # Last, since its first search takes seconds and nothing else need wait.
        _show_panel(heatmaps.PLANNED_PANEL, _sweep(scenario.servers, with_planned=True))


@st.cache_resource(max_entries=2 * APP_MAX_SERVERS, show_spinner="Working out every cell…")
def _sweep(servers: int, with_planned: bool) -> Sweep:
    if with_planned:
        return replace(add_planned(_sweep(servers, with_planned=False)), plans=None)
    return sweep(servers, with_planned=False)


def _open(click: Click) -> None:
    if click.id is not None:
        profile = load_preset(click.id)
    else:
        ratio, acceptance = round(click.x, 2), round(click.y, 2)
        target_ms = max(state.scenario().profile.target.tpot_ms, 100 * MIN_LATENCY_MS)
        profile = Profile(
            name="A cell of the map",
            target=ModelLatency(tpot_ms=target_ms),
            drafter=ModelLatency(tpot_ms=round(target_ms * ratio, 6)),
            acceptance=acceptance,
        )
    state.use_profile(profile)
    state.update(lookahead=None)


def _show_header(scenario: Scenario) -> None:
    words, controls = st.columns([2, 1], gap="large", vertical_alignment="bottom")
    with words:
        st.subheader("Where does speculation pay?", anchor=False)
        st.markdown(
            "Blue is faster and orange is slower. ● marks the paper's pairs and ☆ yours. "
            "**Click a cell to race it.**  \n"
            ":blue-badge[Simulated: exact long-run means] :gray-badge[Each at its best lookahead] "
            ":gray-badge[No real costs]"
        )
    with controls, st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        sidebar.servers_slider()
        st.download_button(
            "CSV",
            lambda: "".join(_sweep(scenario.servers, with_planned=True).csv_lines()),
            file_name=f"dsi-sweep-{scenario.servers}-servers.csv",
            mime="text/csv",
            icon=":material/download:",
            on_click="ignore",
        )


def _show_panel(panel: heatmaps.Panel, grid: Sweep) -> None:
    speedups = panel.speedups(grid)
    slower = np.count_nonzero(speedups < 1 - _ROUNDING)
    losses = f"slower in {slower:,} of {speedups.size:,} cells" if slower else "never slower"
    st.markdown(f"**{panel.title}**  \n:small[:gray[Up to {speedups.max():.2f}×; {losses}]]")
    key = "-".join(["map", panel.subject, *panel.rivals])
    show(heatmaps.speedup_map(panel, speedups), key)


def _show_lookaheads(grid: Sweep) -> None:
    is_si = state.option("best_lookahead") == Algorithm.SI
    algorithm = Algorithm.SI if is_si else Algorithm.DSI
    is_moot = grid.servers == 1 and not is_si
    note = "With one server, all are alike" if is_moot else "Drafts between passes"
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.markdown(f"**Best lookahead**  \n:small[:gray[{note}]]", width="content")
        st.segmented_control(
            "Whose best lookahead",
            (Algorithm.DSI, Algorithm.SI),
            format_func=lambda option: option.label,
            required=True,
            label_visibility="collapsed",
            **state.bound("best-lookahead", algorithm, _choose_lookaheads),
        )
    show(heatmaps.lookahead_map(grid.lookaheads[algorithm]), "map-lookahead")


def _choose_lookaheads(algorithm: Algorithm) -> None:
    state.set_option("best_lookahead", Algorithm.SI.value if algorithm == Algorithm.SI else None)


def _show_curves(scenario: Scenario) -> None:
    profile = scenario.profile
    pair = curves.Pair(*latencies_ns(scenario), scenario.acceptance)
    by_lookahead = curves.against_lookahead(pair, scenario.servers)
    by_servers = curves.against_servers(pair)
    st.subheader("Your pair, in the long run", anchor=False)
    is_outside = profile.drafter.tpot_ms > profile.target.tpot_ms
    st.caption(
        f"Target T = {profile.target.tpot_ms:g} ms and drafter c = {profile.drafter.tpot_ms:g} ms "
        f"({profile.source}), acceptance {scenario.acceptance:.3g}; no real costs."
        + " A drafter slower than its target lies off the maps, to the right."
        * is_outside
    )
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("##### Speed-up against lookahead")
        show(curves_chart(by_lookahead, "Lookahead k", "⌈T / (SP·c)⌉"), "map-by-lookahead")
        st.caption(
            f"With SP = {scenario.servers}, no pass waits for a server from lookahead "
            f"{by_lookahead.no_wait_from:,} on. Planned DSI chooses its own lookaheads."
        )
    with right:
        st.markdown("##### Speed-up against servers")
        show(curves_chart(by_servers, "Target servers SP", "⌈T / c⌉"), "map-by-servers")
        st.caption(
            "Each at its best lookahead. By the paper's formula, ⌈T / (k·c)⌉, DSI at lookahead 1 "
            f"reaches the limit at SP = {by_servers.no_wait_from:,}."
        )
