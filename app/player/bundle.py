"""The player's source, joined: Streamlit and an offline file each take one script."""

import re
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent
_IMPORT = re.compile(r"^import [^;]+;\n", re.MULTILINE)


@cache
def source(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


@cache
def script() -> str:
    """All modules as one. So top-level names must be unique, and unused until all have loaded."""
    modules = sorted((_FOLDER / "js").glob("*.js"))
    return "\n".join(_IMPORT.sub("", source(f"js/{module.name}")) for module in modules)
