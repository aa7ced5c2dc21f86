"""The view of any trace, simulated, live or opened from a file."""

from collections.abc import Iterable, Sequence

import streamlit as st

from dsi_core import Trace
from dsi_core.analysis.comparison import Comparison
from dsi_core.metrics import usage

from ..charts.base import show
from ..charts.latency import latency_chart, progress_chart
from ..player.component import timeline
from .exports import export_buttons


def show_trace(trace: Trace, *, key: str, growing: bool = False) -> None:
    """While a trace is growing its totals mean nothing yet, so only the player is drawn."""
    timeline(trace, key=f"{key}-timeline", growing=growing)
    if not growing:
        show_charts(trace, key=key)
        show_usage(trace)
        export_buttons(trace, key)


def show_charts(trace: Trace, *, key: str, comparison: Comparison | None = None) -> None:
    totals, progress = st.columns(2, gap="large")
    with totals:
        st.markdown("##### Total latency")
        show(latency_chart(trace, comparison), f"{key}-latency")
    with progress:
        st.markdown("##### Tokens over time")
        show(progress_chart(trace), f"{key}-progress")


def show_usage(trace: Trace) -> None:
    rows = []
    for run in trace.runs:
        used = usage(run)
        drafter, *servers = (f"{share:.0%}" for share in used.busy_share.values())
        cost = f"{used.server_seconds_per_token:.3g}"
        lost = (f"{used.cancelled_share:.0%}", f"{used.wasted_share:.0%}")
        rows.append((run.algorithm.label, cost, drafter, " · ".join(servers), *lost))
    header = ("Server-seconds a token", "Drafter busy", "Each server busy", "Cancelled", "Wasted")
    st.markdown("##### What the speed costs")
    show_table(header, rows)
    st.caption(
        f"This run, {trace.source}. Cancelled work was cut short; "
        "wasted work ran to its end and was thrown away. Both are shares of all work."
    )


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A row for each algorithm, its name first. Markdown spares the page importing pandas."""
    lines = [("", *header), (":--", *["--:"] * len(header))]
    lines += [(f"**{name}**", *cells) for name, *cells in rows]
    st.markdown("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
