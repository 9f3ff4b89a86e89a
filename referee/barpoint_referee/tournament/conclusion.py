"""What a run between two bots shows, in words for someone who is no statistician."""

from collections import Counter
from collections.abc import Sequence

from barpoint.v1 import game_pb2
from barpoint_referee.results import MatchResult
from barpoint_referee.tournament.ratings import UNBOUNDED, Estimate
from barpoint_referee.tournament.samples import Sample
from barpoint_referee.tournament.sprt import WINS, Sprt

_TOO_FEW = 10
_FEWEST_REPEATS = 6
_DECISIVE_FORFEITS = 0.2  # as a share of the matches
_FORFEITS = (game_pb2.ENDING_TIMEOUT, game_pb2.ENDING_CRASHED, game_pb2.ENDING_ILLEGAL)


def conclude(
    bots: Sequence[str],
    played: int,
    elo: Estimate,
    test: Sprt | None,
    samples: Sequence[Sample] = (),
) -> str:
    """`elo` is the first bot's lead. The samples show when the figures are not to be trusted."""
    if not played:
        return "No match has been played to its end, so there is nothing to compare."
    results = [result for sample in samples for result in sample]
    forfeits = Counter(
        result.seats[1 - result.winner].bot
        for result in results
        if result.ending in _FORFEITS and result.winner is not None
    )
    who = " and ".join(f"{bot} forfeited {count:,}" for bot, count in forfeits.most_common())
    faults = f"{who} of {played:,} by time-out, crash or illegal answers"
    if forfeits.total() >= _DECISIVE_FORFEITS * played:
        return f"Forfeits hide which bot plays better: {faults}. Fix that, and play again."
    if _are_repeats(results):
        return (
            "The bots seem to repeat the same games, which shows little about their strength: "
            "play again with --paired and --random-opening 4."
        )
    first, second = bots
    finding = _of_test(first, second, test) if test else _of_rating(first, second, played, elo)
    return f"{finding} Forfeits count as losses: {faults}." if forfeits else finding


def _are_repeats(results: Sequence[MatchResult]) -> bool:
    """Whether the matches have only two lengths and scores: one for each bot that moves first."""
    shapes = {frozenset((s.bot, s.score, s.decisions) for s in result.seats) for result in results}
    return len(results) >= _FEWEST_REPEATS and len(shapes) <= 2


def _of_rating(first: str, second: str, played: int, elo: Estimate) -> str:
    if elo.low > 0 or elo.high < 0:
        stronger, weaker = (first, second) if elo.low > 0 else (second, first)
        least, most = sorted((abs(elo.low), abs(elo.high)))
        if most >= UNBOUNDED:
            return f"{stronger} is stronger than {weaker}, by at least {least:.0f} Elo (95% sure)."
        return (
            f"{stronger} is stronger than {weaker}, by about {abs(elo.value):.0f} Elo "
            f"(95% sure that it is between {least:.0f} and {most:.0f})."
        )
    if played < _TOO_FEW or max(-elo.low, elo.high) >= UNBOUNDED:
        return "That is too few matches to tell which bot is stronger: try --matches 100."
    return (
        f"These matches cannot tell which bot is stronger: {first} may be from "
        f"{abs(elo.low):.0f} Elo weaker to {elo.high:.0f} stronger. "
        f"To halve that range, play about {4 * played:,} matches."
    )


def _of_test(first: str, second: str, test: Sprt) -> str:
    low, high, metric = test.hypotheses
    unit = "Elo" if metric == WINS else "points a game"
    if test.verdict == "H1":
        if low < 0:
            finding = f"it is not as much as {-low:g} {unit} weaker than {second}"
        else:
            finding = f"it is stronger than {second}" + (f" by over {low:g} {unit}" if low else "")
        return f"{first} passes: {finding} (95% sure). If it is a change, keep it."
    if test.verdict == "H0":
        if high > 0:
            finding = f"it is not as much as {high:g} {unit} stronger than {second}"
        else:
            finding = f"it is weaker than {second}" + (f" by over {-high:g} {unit}" if high else "")
        return f"{first} fails: {finding} (95% sure). If it is a change, leave it out."
    return (
        f"No verdict yet on whether {first}'s lead over {second} is nearer {low:g} or {high:g} "
        f"{unit}: it takes more matches, or bounds that are further apart."
    )
