"""Runs the algorithms one after another on the same workers, and checks their outputs."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..analysis.timing import simulation
from ..analysis.tuning import best_schedules
from ..profile import ModelLatency, Profile, Source
from ..scenario import Scenario
from ..schedule import Algorithm, Schedule
from ..scheduling.commands import DRAFTER
from ..trace import Run, Trace
from .driver import Generation
from .engine import Engine
from .measure import SHORT_PROMPTS, SHORT_TOKENS, acceptance_pattern, built_in_prompts, measure
from .request import Request

Generate = Callable[[Schedule, Callable[[Run], None] | None], Generation]


@dataclass(frozen=True)
class Divergence:
    """The first place where two outputs differ."""

    algorithm: Algorithm
    reference: Algorithm
    position: int
    margin: float
    """By how much the reference's token beat its runner-up. Rounding can flip a small one."""


@dataclass
class Race:
    source: Source
    title: str
    generations: dict[Algorithm, Generation] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    pattern: str = ""
    profile: Profile | None = None
    """What was known of the pair before the race, for a prompt of this length."""
    predicted_ms: dict[Algorithm, float] = field(default_factory=dict)

    def run_all(
        self,
        schedules: list[Schedule],
        generate: Generate,
        on_progress: Callable[[Trace], None] | None,
    ) -> None:
        report = (lambda run: on_progress(self.trace(run))) if on_progress else None
        for schedule in schedules:
            self.generations[schedule.algorithm] = generate(schedule, report)
            if self.was_stopped:
                return

    def trace(self, *unfinished: Run) -> Trace:
        runs = [*(generation.run for generation in self.generations.values()), *unfinished]
        # The recorder's runs need no validation, and this is called while a run is being timed.
        return Trace.model_construct(
            source=self.source, title=self.title, runs=runs, pattern=self.pattern, notes=self.notes
        )

    @property
    def was_stopped(self) -> bool:
        return any(each.finish_reason == "stopped" for each in self.generations.values())

    @property
    def finished_ms(self) -> dict[Algorithm, float]:
        return {
            algorithm: generation.run.elapsed_ms
            for algorithm, generation in self.generations.items()
            if generation.finish_reason != "stopped"
        }

    @property
    def divergence(self) -> Divergence | None:
        """Against the first algorithm run, which is Plain if it ran. A stopped run may be short."""
        (reference, expected), *others = self.generations.items()
        for algorithm, generation in others:
            pairs = zip(expected.token_ids, generation.token_ids, expected.margins, strict=False)
            for position, (wanted, found, margin) in enumerate(pairs, start=1):
                if wanted != found:
                    return Divergence(algorithm, reference, position, margin)
        return None

    def equality_check(self) -> str:
        """The check's result, in a sentence."""
        if found := self.divergence:
            return (
                f"{found.algorithm.label} differs from {found.reference.label} at token "
                f"{found.position}, where the two best logits were {found.margin:.3g} apart. "
                "Equal text is promised in float32, under the default verification rule."
            )
        (reference, expected), *others = self.generations.items()
        if not others:
            return f"Only {reference.label} ran, so there was no output to compare it with."
        names = ", ".join(algorithm.label for algorithm, _ in others)
        extent = (
            "as far as each ran" if self.was_stopped else f"all {len(expected.token_ids)} of them"
        )
        return f"Identical output: {names} gave {reference.label}’s tokens, {extent}."

    def table(self) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
        """A header, and a row for each algorithm: its time beside the simulator's prediction."""
        rows: list[tuple[str, ...]] = []
        for algorithm, generation in self.generations.items():
            run, predicted_ms = generation.run, self.predicted_ms.get(algorithm)
            rows.append(
                (
                    algorithm.label,
                    f"{run.elapsed_ms:,.0f}",
                    f"{predicted_ms:,.0f}" if predicted_ms else "–",
                    f"{predicted_ms / run.elapsed_ms - 1:+.0%}" if predicted_ms else "–",
                    f"{len(generation.token_ids)}, {generation.finish_reason.replace('_', ' ')}",
                    run.schedule.describe(),
                )
            )
        header = (
            "",
            f"{self.source.title()} ms",
            "Simulated ms",
            "Error",
            "Tokens, end",
            "Schedule",
        )
        return header, rows

    def predict(self, scenario: Scenario, algorithms: list[Algorithm]) -> None:
        """Simulate each schedule as it ran, on this text's acceptance pattern."""
        right = [mark == "1" for mark in self.pattern]
        for algorithm in algorithms:
            schedule = self.generations[algorithm].run.schedule
            self.predicted_ms[algorithm] = simulation(scenario, schedule, right, 0).elapsed_ms()


def race(
    engine: Engine,
    request: Request,
    on_status: Callable[[str], None] = lambda _: None,
    on_progress: Callable[[Trace], None] | None = None,
) -> Race:
    engine.load(on_status)
    prompt = engine.encode(request.prompt, request.raw)
    if _needs_profile(request) and engine.profile is None and DRAFTER in engine.pool.alive:
        short = request.replace(tokens=SHORT_TOKENS)
        measure(engine, built_in_prompts()[:SHORT_PROMPTS], short, on_status)
    result = Race(
        "measured", f"{engine.setup.target} + {engine.setup.drafter}", notes=[*engine.notes]
    )
    scenario = None
    if engine.profile:
        result.profile = _for_prompt(engine.profile, len(prompt))
        scenario = _steady_scenario(result.profile, request, engine.setup.servers)

    def generate(schedule: Schedule, report: Callable[[Run], None] | None) -> Generation:
        on_status(f"Running {schedule.algorithm.label}")
        return engine.generate(prompt, schedule, request, report)

    result.run_all(_schedules(request, scenario), generate, on_progress)
    result.notes += _run_notes(engine, request, len(prompt))
    is_comparable = not (result.was_stopped or result.divergence or request.sampling.uses_rejection)
    if is_comparable and not engine.pool.losses:
        token_ids = next(iter(result.generations.values())).token_ids
        result.pattern = acceptance_pattern(engine, prompt, token_ids, request.sampling)
        if scenario:  # The profile knows nothing of a model on more cores than its own.
            result.predict(
                scenario, [a for a in result.generations if a.overlaps or not request.all_cores]
            )
    return result


def loss_notes(losses: list[str], alive: set[int]) -> list[str]:
    if not losses:
        return []
    fallback = "as Plain" if DRAFTER not in alive else "on the remaining servers"
    return [f"{' '.join(losses)} The run went on {fallback}, which does not change the text."]


def _run_notes(engine: Engine, request: Request, prompt_tokens: int) -> list[str]:
    notes = loss_notes(engine.pool.losses, engine.pool.alive)
    room = engine.target.context_tokens - prompt_tokens
    if room < request.tokens:
        notes.append(f"The target's context leaves room for only {room} new tokens.")
    if engine.drafter.context_tokens - prompt_tokens + 2 < min(room, request.tokens):
        notes.append(
            f"Drafting stops at the drafter's context, {engine.drafter.context_tokens} tokens."
        )
    if request.sampling.uses_rejection:
        notes.append("Rejection sampling keeps the target's distribution, not one particular text.")
    return notes


def _needs_profile(request: Request) -> bool:
    speculates = set(request.algorithms) != {Algorithm.PLAIN}
    return Algorithm.PLANNED in request.algorithms or (speculates and request.lookahead is None)


def _schedules(request: Request, scenario: Scenario | None) -> list[Schedule]:
    algorithms = [algorithm for algorithm in Algorithm if algorithm in request.algorithms]
    if scenario is None or not _needs_profile(request):
        return [Schedule(algorithm, request.lookahead or 1) for algorithm in algorithms]
    best = best_schedules(scenario)
    return [best[algorithm] for algorithm in algorithms]


def _for_prompt(profile: Profile, prompt_tokens: int) -> Profile:
    """Reading a prompt is a pass as wide as the prompt."""

    def adjusted(model: ModelLatency) -> ModelLatency:
        has_curve = bool(model.width_ms) and profile.source == "measured"
        return model.replace(ttft_ms=round(model.pass_ms(prompt_tokens), 3)) if has_curve else model

    return profile.replace(target=adjusted(profile.target), drafter=adjusted(profile.drafter))


def _steady_scenario(profile: Profile, request: Request, servers: int) -> Scenario:
    """Without jitter, and with a rate for a pattern: tuning should not fit a sample's luck."""
    acceptance = profile.acceptance
    if profile.pattern:  # Laplace's rule, so that a short perfect sample does not promise 100%.
        acceptance = (profile.pattern.count("1") + 1) / (len(profile.pattern) + 2)
    steady = profile.replace(
        target=profile.target.replace(samples_ms=(), jitter=0),
        drafter=profile.drafter.replace(samples_ms=(), jitter=0),
        pattern="",
        acceptance=acceptance,
    )
    return Scenario(
        profile=steady, tokens=request.tokens, servers=servers, lookahead=request.lookahead
    )
