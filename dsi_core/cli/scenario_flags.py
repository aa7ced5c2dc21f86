"""The scenario that `dsi simulate` and `dsi run --emulate` take from the same flags."""

from .. import limits
from ..errors import InputError
from ..profile import Profile
from ..scenario import Scenario
from .options import check_range, parse_lookahead, parse_reject


def scenario_from_flags(
    profile: Profile, *, reject: str | None, lookahead: str, servers: int, tokens: int, seed: int
) -> Scenario:
    check_range("--servers", servers, 1, limits.MAX_SERVERS)
    check_range("--tokens", tokens, 1, limits.MAX_TOKENS)
    check_range("--seed", seed, 0, limits.MAX_SEED)
    if reject is None and profile.acceptance is None and not profile.pattern:
        raise InputError("The pair has no acceptance rate: add --acceptance 0.8, or --reject 3,7.")
    return Scenario(
        profile=profile,
        tokens=tokens,
        servers=servers,
        lookahead=parse_lookahead(lookahead),
        seed=seed,
        reject=parse_reject(reject),
    )
