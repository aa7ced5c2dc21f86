"""A small table with a row for each algorithm. As HTML, it spares the home page loading pandas."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

import streamlit as st

from dsi_core import Algorithm

from ..theme import LOOKS

_STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"


def show_table(header: Sequence[str], rows: Mapping[Algorithm, Sequence[str]]) -> None:
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in header)
    body = "".join(_row(algorithm, cells) for algorithm, cells in rows.items())
    table = f"<table><thead><tr><td></td>{head}</tr></thead><tbody>{body}</tbody></table>"
    st.html(f'<div class="dsi-figures">{_STYLE}{table}</div>')


def _row(algorithm: Algorithm, cells: Sequence[str]) -> str:
    swatch = f'<i style="background: {LOOKS[algorithm].colour}"></i>'
    figures = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
    return f'<tr><th scope="row">{swatch}{algorithm.label}</th>{figures}</tr>'
