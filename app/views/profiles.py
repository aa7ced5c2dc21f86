"""Profiles: from the files that people have to a pair that can race."""

from pathlib import Path

import streamlit as st

from ..bundle import style
from ..profiles import cards, intake, pair
from ..profiles.workspace import Workspace

_STYLE = style(Path(cards.__file__).with_name("profiles.css"))


def render() -> None:
    st.html(_STYLE)
    workspace: Workspace = st.session_state.setdefault("profiles-workspace", Workspace())
    st.header("Would it pay for your models?", anchor=False)
    st.markdown("Drop in the benchmark results of a target and a drafter, just as they were saved.")
    files, made = st.columns(2, gap="large")
    with files.container(key="profiles-intake"):
        st.subheader("Your files", anchor=False)
        intake.show(workspace)
        cards.show(workspace)
    with made:
        pair.show(workspace)
    _show_measuring()


def _show_measuring() -> None:
    expander = st.expander(
        "Measure on this machine",
        icon=":material/timer:",
        key="profiles-measure",
        on_change="rerun",
    )
    if expander.open:
        from ..live.measure import section

        with expander:
            section()
