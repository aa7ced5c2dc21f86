"""Keeps users' text as text, wherever Streamlit or Plotly would read markup."""

import html
import re

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Streamlit makes icons, emoji and links of these even when they are escaped.
_SHORTCUTS = re.compile(r"(:(?=\S)|@|www(?=\.))", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def literal(text: str) -> str:
    """For labels, alerts and anything else that Streamlit reads as Markdown."""
    one_line = " ".join(text.split())
    return _PUNCTUATION.sub(r"\\\1", _SHORTCUTS.sub(rf"\1{_WORD_JOINER}", one_line))


def chart_literal(text: str) -> str:
    """For Plotly's titles, labels and hover text."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")
