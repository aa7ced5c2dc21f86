"""What a file can leave open, and the user's answers."""

from dataclasses import dataclass
from typing import Literal

from ..errors import InputError

Topic = Literal["unit", "decimal"]
RATE = "tokens/s"
CHOICES: dict[Topic, tuple[str, ...]] = {
    "unit": ("ms", "s", "µs", "ns", RATE),
    "decimal": ("point", "comma"),
}


@dataclass(frozen=True)
class Answers:
    """Each applies only where the file is silent."""

    unit: str | None = None
    decimal: str | None = None


class Question(InputError):
    """A file can be read once the user says something. The message suits the command line."""

    def __init__(self, topic: Topic, wording: str) -> None:
        flag = f"--{topic} {'|'.join(CHOICES[topic])}"
        super().__init__(
            f"{wording} Make that plain in the file, or answer with "
            f"`dsi profile show {flag}`, whose --out saves a profile."
        )
        self.topic, self.wording = topic, wording
