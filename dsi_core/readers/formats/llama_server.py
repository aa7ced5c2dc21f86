"""The timings and acceptance that llama.cpp's server and command line print for each request."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ...errors import InputError
from ..acceptance import Acceptance
from ..decoding import clean_name
from ..document import Document, Finding, each
from ..runs import Run, figure

_NUMBER = r"-?\d{1,15}(?:[.,]\d{1,9})?"
_EVENT = re.compile(
    r"loading model '(?P<model>[^'\n]{1,400})'"
    rf"|prompt eval time = +(?P<prompt_ms>{_NUMBER}) ms"
    rf"|eval time = +{_NUMBER} ms / +(?P<tokens>\d{{1,15}}) \w+ +\( *(?P<ms>{_NUMBER}|inf) ms per"
    rf"|draft acceptance(?: rate)? = +{_NUMBER} \( *(?P<accepted>\d{{1,15}}) accepted / +"
    r"(?P<drafted>\d{1,15}) generated\)"
    rf"(?:, mean (?:len|acceptance length) = +(?P<length>{_NUMBER}))?"
)
_DRAFT_LENGTH = re.compile(r"--(?:spec-draft-n-max|draft-max|draft-n|draft)[ =](\d{1,9})\b")


@dataclass
class _Request:
    model: str
    prompt_ms: str | None = None
    timing: re.Match[str] | None = None
    is_speculative: bool = False


def read(document: Document) -> Iterator[Finding]:
    text = document.text
    if "eval time =" not in text and "draft acceptance" not in text:
        return
    model = ""
    requests: list[_Request] = []
    drafts: dict[str, list[re.Match[str]]] = defaultdict(list)
    for event in _EVENT.finditer(text):
        if event["model"]:
            model = clean_name(re.split(r"[/\\]", event["model"])[-1])
        elif event["prompt_ms"]:
            requests.append(_Request(model, event["prompt_ms"]))
        elif event["ms"]:
            if not requests or requests[-1].timing:
                requests.append(_Request(model))
            requests[-1].timing = event
        else:
            drafts[model].append(event)
            if requests:
                requests[-1].is_speculative = True
    yield from each("Request", requests, _run)
    lengths = {int(length) for length in _DRAFT_LENGTH.findall(text)}
    stated = lengths.pop() if len(lengths) == 1 else None
    yield from each("Model", drafts.items(), lambda found: [_pooled(*found, stated)])


def _run(request: _Request) -> Iterator[Finding]:
    if request.timing is None:
        raise InputError("It is cut off before its eval time line. Copy all of it.")
    tokens, prompt_ms = int(request.timing["tokens"]), _float(request.prompt_ms or "0")
    yield Run(
        request.model,
        figure(_float(request.timing["ms"]), "ms", "eval time, ms per token"),
        figure(prompt_ms, "ms", "prompt eval time") if prompt_ms else None,
        setting=f"{tokens:,} tokens",
        is_speculative=request.is_speculative,
        request_tokens=max(tokens, 1),
    )


def _pooled(model: str, lines: list[re.Match[str]], draft_length: int | None) -> Acceptance:
    """Counts are added up, since a warm-up of three tokens reports 100%."""
    gains = [(int(line["accepted"]), _float(line["length"] or "1") - 1) for line in lines]
    rounds = sum(n / gain for n, gain in gains) if all(gain > 0 for _, gain in gains) else None
    return Acceptance.counted(
        "accepted over generated, summed over the draft acceptance lines",
        sum(accepted for accepted, _ in gains),
        sum(int(line["drafted"]) for line in lines),
        rounds=rounds,
        draft_length=draft_length,
        target=model,
    )


def _float(number: str) -> float:
    """printf follows the locale's decimal mark, and never groups thousands."""
    return float(number.replace(",", "."))
