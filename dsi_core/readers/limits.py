"""Bounds on what a file may hold. Below them, time and memory grow with its size and no faster."""

from ..errors import InputError

MAX_FILE_MB = 100
"""Also the app's `server.maxUploadSize`."""
MAX_FILE_BYTES = MAX_FILE_MB * 2**20
MAX_FILES = 20
MAX_RUNS = 1_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000
MAX_ROWS_ABOVE_HEADER = 200
MAX_NESTING = 64
MAX_JSON_BRACKETS = 3_000_000
MAX_JSON_TABLE_CELLS = 20_000_000
MAX_DRAFT_LENGTH = 1_000

# A workbook is a zip, so a small one can unpack to gigabytes, and its cells are slow to read.
MAX_WORKBOOK_UNPACKED_MB = 30
MAX_WORKBOOK_ROWS = 200_000
MAX_WORKBOOK_CELLS = 2_000_000
MAX_SHEETS = 50

MAX_LISTED_REQUESTS = 50
"""A log with more requests than this is given as one run for each model."""
MAX_QUANTILES = 50
"""Raw samples are reduced to this many, since a profile rides in the URL."""


def check(count: float, limit: int, things: str, remedy: str = "Split it or trim it.") -> None:
    if count > limit:
        raise InputError(f"It is past the limit of {limit:,} {things}. {remedy}")
