"""How commands print and save."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError, quoted


def print_json(fields: object) -> None:
    print(json.dumps(fields, indent=2, allow_nan=False))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of figures are set to the right. Nothing is read as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(header):
        is_figures = index > 0 and not any(row[index][:1].isalpha() for row in cells)
        table.add_column(Text(name), justify="right" if is_figures else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console(highlight=False)
    if title:
        console.print(Text(printable(title), style="bold"))
    console.print(table)


def printable(text: str) -> str:
    """Without the control characters by which a name from a file could steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def write_file(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(
            f"Cannot write {quoted(str(path), 200)}: {error.strerror}. Choose another path."
        ) from None
