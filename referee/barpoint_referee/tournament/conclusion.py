"""What a run between two bots shows, in words for someone who is no statistician."""

from collections.abc import Sequence

from barpoint_referee.tournament.ratings import Estimate
from barpoint_referee.tournament.sprt import WINS, Sprt

_TOO_FEW = 10


def conclude(bots: Sequence[str], played: int, elo: Estimate, test: Sprt | None) -> str:
    first, second = bots
    if test:
        return _of_test(first, second, test)
    if elo.low > 0 or elo.high < 0:
        stronger, weaker = (first, second) if elo.value > 0 else (second, first)
        least, most = sorted((abs(elo.low), abs(elo.high)))
        return (
            f"{stronger} is stronger than {weaker}, by about {abs(elo.value):.0f} Elo "
            f"(95% sure that it is between {least:.0f} and {most:.0f})."
        )
    if played < _TOO_FEW:
        return "That is too few matches to tell which bot is stronger: try --matches 100."
    return (
        f"These matches cannot tell the bots apart: {first} may be from {-elo.low:.0f} Elo weaker "
        f"to {elo.high:.0f} stronger. To halve that range, play about {4 * played:,} matches."
    )


def _of_test(first: str, second: str, test: Sprt) -> str:
    low, high, metric = test.hypotheses
    unit = "Elo" if metric == WINS else "points a game"
    lead = f"{first}'s lead over {second}"
    if test.verdict == "H1":
        return f"{first} passes: {lead} is more than {low:g} {unit}. If it is a change, keep it."
    if test.verdict == "H0":
        return f"{first} fails: {lead} is less than {high:g} {unit}, and may be none at all."
    return (
        f"No verdict yet on whether {lead} is nearer {low:g} or {high:g} {unit}: "
        "it takes more matches, or bounds that are further apart."
    )
