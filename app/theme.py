"""How each algorithm looks, everywhere. Colours are Okabe and Ito's, and never the only cue."""

from dataclasses import dataclass

from dsi_core import Algorithm


@dataclass(frozen=True)
class Look:
    colour: str
    """Readable on the light and the dark theme alike."""
    dash: str
    marker: str


LOOKS = {
    Algorithm.PLAIN: Look("#808A99", "dot", "square"),
    Algorithm.SI: Look("#E69F00", "dash", "diamond"),
    Algorithm.DSI: Look("#1D84C6", "solid", "circle"),
    Algorithm.PLANNED: Look("#009E73", "dashdot", "triangle-up"),
}
REJECTION_COLOUR = "#D55E00"
LIMIT_COLOUR = "#CC79A7"
