"""Where the data that ships with the project lives."""

from importlib.resources import files
from pathlib import Path


def asset_path(name: str) -> Path:
    """A file of `assets/`, in a checkout or an installed wheel."""
    return Path(str(files("dsi_assets") / name))
