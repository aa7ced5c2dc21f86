"""A table of algorithms. As HTML, it spares the browser loading a data grid."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import streamlit as st

from .bundle import style
from .theme import LOOKS

_COLOURS = {algorithm.label: look.colour for algorithm, look in LOOKS.items()}
_STYLE = style(Path(__file__).with_suffix(".css"))


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row starts with an algorithm's label, for which `header` has no entry."""
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in header)
    body = "".join(_row(*row) for row in rows)
    table = f"<table><thead><tr><td></td>{head}</tr></thead><tbody>{body}</tbody></table>"
    st.html(f'<div class="dsi-figures">{_STYLE}{table}</div>')


def _row(label: str, *cells: str) -> str:
    swatch = f'<i style="background: {_COLOURS.get(label, "none")}"></i>'
    figures = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
    return f'<tr><th scope="row">{swatch}{escape(label)}</th>{figures}</tr>'
