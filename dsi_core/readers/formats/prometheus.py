"""A scrape of vLLM's /metrics."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..acceptance import Acceptance
from ..decoding import clean_name
from ..document import Document, Finding, Note, each
from ..runs import Figure, Run, figure

_SAMPLE = re.compile(
    r"^vllm[:_](\w{1,80}_(?:total|sum|count))(?:\{(.{0,2000})\})? +"
    r"(-?\d{1,30}(?:\.\d{1,30})?(?:[eE][-+]?\d{1,3})?)(?: \d+)? *$",
    re.MULTILINE,
)
_MODEL = re.compile(r'model_name="([^"]*)"')
_POSITION = re.compile(r'position="(\d{1,4})"')
# With speculation on, inter_token_latency_seconds is the time of a round and not of a token.
_TPOT = ("request_time_per_output_token_seconds", "time_per_output_token_seconds")
_ACCEPTED = "spec_decode_num_accepted_tokens_total"
_DRAFTED = "spec_decode_num_draft_tokens_total"
_PER_POSITION = "spec_decode_num_accepted_tokens_per_pos_total"

Totals = dict[tuple[str, int | None], float]
"""By metric and draft position, summed over engines."""


def read(document: Document) -> Iterator[Finding]:
    models: dict[str, Totals] = defaultdict(lambda: defaultdict(float))
    scrapes = Counter[tuple[str, str]]()
    latest = {}
    for metric, labels, value in (sample.groups("") for sample in _SAMPLE.finditer(document.text)):
        scrapes[metric, labels] += 1
        latest[metric, labels] = float(value)
    for (metric, labels), total in latest.items():
        model, position = _MODEL.search(labels), _POSITION.search(labels)
        models[model[1] if model else ""][metric, int(position[1]) if position else None] += total
    if max(scrapes.values(), default=0) > 1:
        yield Note("It holds several scrapes. Counters only grow, so the last is read.")
    yield from each("Model", models.items(), _model)


def _model(found: tuple[str, Totals]) -> Iterator[Finding]:
    name, totals = clean_name(found[0]), found[1]
    drafted = totals.get((_DRAFTED, None), 0)
    if tpot := next(filter(None, (_mean(totals, histogram) for histogram in _TPOT)), None):
        yield Run(
            name,
            tpot,
            _mean(totals, "time_to_first_token_seconds"),
            is_speculative=drafted > 0,
            caveats=("Its counters cover all traffic since the server started, at any load.",),
        )
    if drafted or tpot is None:
        rounds = totals.get(("spec_decode_num_drafts_total", None))
        reached = sorted(
            (p or 0, n) for (metric, p), n in totals.items() if metric == _PER_POSITION
        )
        yield Acceptance.counted(
            f"{_ACCEPTED} over {_DRAFTED}",
            totals.get((_ACCEPTED, None), -1 if drafted else 0),
            drafted,
            rounds=rounds,
            per_position=[count / rounds for _, count in reached] if rounds else (),
            target=name,
        )


def _mean(totals: Totals, histogram: str) -> Figure | None:
    count = totals.get((f"{histogram}_count", None))
    total = totals.get((f"{histogram}_sum", None), 0)
    return figure(total / count, "s", f"{histogram}_sum / _count") if count else None
