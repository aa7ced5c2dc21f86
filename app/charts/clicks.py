"""Clicks on heatmaps, which `st.plotly_chart` does not report."""

from pathlib import Path

import streamlit as st

from dsi_core.validated import Validated

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


class Click(Validated):
    x: float
    y: float
    id: str | None
    """The point's entry in its trace's `ids`, if it has one."""


def clicked(container_key: str) -> Click | None:
    """The point just clicked in any chart inside the container with this key."""
    listener = st.components.v2.component("chart_clicks", js=_SCRIPT)
    result = listener(data=container_key, key="chart-clicks", on_click_change=lambda: None)
    click = result.get("click")
    return None if click is None else Click.parse(click)
