"""What a run between two bots shows, in words for someone who is no statistician."""

from collections import Counter
from collections.abc import Sequence

from barpoint_referee.tournament.intervals import Estimate
from barpoint_referee.tournament.ratings import UNBOUNDED
from barpoint_referee.tournament.sprt import WINS, Sprt
from barpoint_referee.tournament.tally import Tally

_TOO_FEW = 10
_FEWEST_REPEATS = 6
_DECISIVE_FORFEITS = 0.2  # as a share of the matches


def conclude(bots: Sequence[str], tally: Tally, elo: Estimate, test: Sprt | None) -> str:
    """`elo` is the first bot's lead. The tally shows when the figures are not to be trusted."""
    played = sum(times * sample.matches for sample, times in tally.samples.items())
    if not played:
        return "No match has been played to its end, so there is nothing to compare."
    forfeits = +Counter({bot: tally.count(bot, "forfeits_in_play") for bot in bots})
    who = " and ".join(f"{bot} forfeited {count:,}" for bot, count in forfeits.most_common())
    faults = f"{who} of {played:,} by time-out, crash or illegal answers"
    if forfeits.total() >= _DECISIVE_FORFEITS * played:
        return f"Forfeits hide which bot plays better: {faults}. Fix that, and play again."
    if played >= _FEWEST_REPEATS and tally.has_two_shapes_at_most:  # one for each first mover
        return (
            "The bots seem to repeat the same games, which shows little about their strength: "
            "play again with --paired and --random-opening 4."
        )
    first, second = bots
    finding = _of_test(first, second, test) if test else _of_rating(first, second, played, elo)
    return f"{finding} Forfeits count as losses: {faults}." if forfeits else finding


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
        return "That is too few matches to tell which bot is stronger: play 100 or more."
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
