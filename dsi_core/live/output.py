"""Committed tokens as text, and the decision that the text has ended."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal

FinishReason = Literal["length", "end_of_text", "stop_string", "stopped"]
Decode = Callable[[list[int]], str]

_INCOMPLETE_CHARACTER = "\ufffd"


class Output:
    def __init__(
        self, decode: Decode, tokens: int, end_ids: Collection[int] = (), stop: Sequence[str] = ()
    ) -> None:
        self.decode = decode
        self.max_tokens = tokens
        self.token_ids: list[int] = []
        self.text = ""
        self.finish_reason: FinishReason | None = None
        self._end_ids = end_ids
        self._stop = stop

    def add(self, token: int) -> str:
        """Returns the text that is now certain. Half a character, or of a stop string, waits."""
        self.token_ids.append(token)
        text = self.decode(self.token_ids)
        if stops := [index for stop in self._stop if (index := text.find(stop)) >= 0]:
            text, self.finish_reason = text[: min(stops)], "stop_string"
        elif token in self._end_ids:
            self.finish_reason = "end_of_text"
        elif len(self.token_ids) == self.max_tokens:
            self.finish_reason = "length"
        else:
            text = self._without_possible_stop(text.rstrip(_INCOMPLETE_CHARACTER))
        piece = text[len(self.text) :]
        if piece or self.finish_reason:
            self.text = text
        return piece

    def _without_possible_stop(self, text: str) -> str:
        begun = (n for stop in self._stop for n in range(1, len(stop)) if text.endswith(stop[:n]))
        return text[: len(text) - max(begun, default=0)]
