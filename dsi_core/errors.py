"""The errors that users see."""

from pydantic import ValidationError


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the value and the remedy."""


class EngineError(RuntimeError):
    """A live run could not go on, through no fault of its input."""


def explain(error: Exception) -> str:
    """One sentence for a user, without pydantic's type names and links."""
    if not isinstance(error, ValidationError):
        return str(error)
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    match problem["type"]:
        case "missing":
            return f"{place} is missing: add it."
        case "extra_forbidden" | "unexpected_keyword_argument":
            return f"{place} is not a known field: remove it or check its spelling."
        case _ if not place:
            return f"{reason}."
    reason = reason.replace("Input should", "it must")
    return f"{place} is {quoted(problem['input'])}: {reason}."


def quoted(value: object, max_characters: int = 60) -> str:
    """A user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= max_characters else text[:max_characters] + "…"
