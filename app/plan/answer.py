"""A plan on the page: the advice, the charts and the ranking."""

import streamlit as st

from dsi_core.hardware.advice import Advice
from dsi_core.hardware.plan import NEGLIGIBLE_GAIN, Plan

from ..charts import frontier
from ..charts.base import show
from ..text import literal

_ROW_PIXELS = 35
_MOST_VISIBLE_ROWS = 12


def show_advice(plan: Plan, advice: Advice, badges: str) -> None:
    st.subheader(advice.recommendation, anchor=False)
    st.markdown(badges)
    best = plan.best
    with st.container(horizontal=True):
        figures = {
            "ms a token": f"{best.ms_per_token:,.2f}",
            "GPU-seconds a million tokens": f"{plan.gpu_seconds(best):,.0f}",
            "Cost of a million tokens": f"{plan.cost(best):,.2f}",
            "Tokens/s from all GPUs": f"{plan.tokens_per_second(best):,.0f}",
        }
        for label, value in figures.items():
            st.metric(label, value, border=True)
    points = {
        "Why no speculation": advice.reason,
        "The rival": advice.rival,
        "If acceptance differs": advice.flips,
        "One more GPU": advice.one_more_gpu,
        "For throughput": advice.throughput,
    }
    st.markdown("\n".join(f"- **{topic}:** {text}" for topic, text in points.items() if text))
    for command in advice.commands.values():
        st.code(command, language="bash", wrap_lines=True)


def show_charts(plan: Plan) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**Latency against cost**")
        show(frontier.frontier(plan), "plan-frontier")
    with right:
        st.markdown("**Each algorithm's fastest layout, at every acceptance**")
        show(frontier.by_acceptance(plan), "plan-acceptances")


def show_ranking(plan: Plan) -> None:
    st.markdown(f"**Every layout that fits, fastest first** ({len(plan.ranked)})")
    unbeaten = plan.frontier()
    rows = [
        {
            "Algorithm": layout.algorithm.label + " ★" * (layout is plan.best),
            "Layout": layout.describe(),
            "ms a token": layout.ms_per_token,
            "GPUs": layout.gpus,
            "GPU-s/M": round(plan.gpu_seconds(layout)),
            "Cost/M": plan.cost(layout),
            "Replicas": plan.replicas(layout),
            "Tokens/s": round(plan.tokens_per_second(layout)),
            "Frontier": layout in unbeaten,
            "Schedule": layout.schedule.describe(),
        }
        for layout in plan.ranked
    ]
    decimals = st.column_config.NumberColumn(format="%.2f")
    st.dataframe(
        rows,
        hide_index=True,
        height=_ROW_PIXELS * (min(len(rows), _MOST_VISIBLE_ROWS) + 1) + 3,
        row_height=_ROW_PIXELS,
        column_config={"ms a token": decimals, "Cost/M": decimals},
    )
    notes = [
        "Times are long-run means, without the prompt. /M is for a million tokens, on the GPUs "
        "that a layout takes; Tokens/s is from all the GPUs as independent replicas of it.",
        f"★ takes the fewest GPUs of those within {NEGLIGIBLE_GAIN:.0%} of the fastest.",
        *plan.pool.assumptions,
    ]
    if not all(layout.is_exact for layout in plan.ranked):
        notes.append("DSI's times come from a short simulation, and its curves are approximate.")
    st.caption(literal(" ".join(notes)))
