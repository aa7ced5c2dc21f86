"""What a scheduler tells its driver.

Positions count generated tokens from 1; position 0 is the prompt's last token.
Workers are numbered: 0 is the drafter, 1 and up are the target servers.
"""

from typing import Literal, NamedTuple

DRAFTER = 0

CommitKind = Literal["accepted", "corrected", "target"]
"""A right draft; the target's token in place of a wrong one; its token where there was none."""


class Draft(NamedTuple):
    """Draft positions `first` to `last` after the committed text, reporting each as it is made."""

    stretch: int
    first: int
    last: int


class Verify(NamedTuple):
    """Give the target's tokens at `first` to `last`, carrying the drafts before `last`."""

    job: int
    server: int
    stretch: int
    first: int
    last: int
    width: int
    """Tokens that this server has not cached."""


class Cancel(NamedTuple):
    """Drop the current work. A server is free again only once it reports."""

    worker: int


Command = Draft | Verify | Cancel


class Committed(NamedTuple):
    """A token that is now final."""

    position: int
    token: int
    kind: CommitKind
