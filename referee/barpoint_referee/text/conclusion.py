"""What a run between two bots shows, in words for someone who is no statistician."""

from collections import Counter
from collections.abc import Iterator

from barpoint_referee.stats.intervals import UNBOUNDED, Estimate
from barpoint_referee.stats.sprt import WINS, Sprt
from barpoint_referee.text.narration import counted
from barpoint_referee.tournament.plan import Plan, usual_opening
from barpoint_referee.tournament.rulings import AmendedPlan
from barpoint_referee.tournament.tally import Tally

_TOO_FEW = 10
_FEWEST_REPEATS = 6
_DECISIVE_SHARE = 0.2  # of the matches
_FEW_DECISIONS = 10  # in a match, counting both seats'
_ADVICE = {"H1": "If it is a change, keep it.", "H0": "If it is a change, leave it out."}


def conclude(
    amended: AmendedPlan,
    tally: Tally,
    test: Sprt | None,
    lead: Estimate | None,
    without_luck: Estimate | None = None,
) -> str:
    """The finding, then any reason to doubt it. `lead` is the first bot's, in the plan's metric.

    Where the matches say little of strength, only a test's verdict comes before the warning.
    """
    if not tally.samples:
        return "No match has been played to its end, so there is nothing to compare."
    plan = amended.plan
    first, second = plan.bots
    played = sum(times * sample.matches for sample, times in tally.samples.items())
    warning = _warning(plan, tally, played)
    doubts = list(_doubts(amended, tally))
    sentences = []
    if test and test.verdict:
        sentences.append(_verdict(first, second, test))
        sentences += [] if warning or doubts else [_ADVICE[test.verdict]]
    elif test:
        sentences.append("No verdict yet." if warning else _no_verdict(first, second, test))
    elif not warning:
        describe = _of_rating if plan.metric == WINS else _of_points
        sentences.append(describe(first, second, played, without_luck or lead))
    if sentences and (test.adjusted if test else without_luck):
        sentences[0] = f"The luck is taken out. {sentences[0]}"
    if warning:
        sentences.append(warning)
    elif _forfeits(plan, tally):
        sentences.append(f"Forfeits count as losses: {_faults(plan, tally, played)}.")
    if not warning and 2 * (resigned := tally.endings["resigned"]) > played:
        sentences.append(f"{resigned:,} of {played:,} ended with a resignation.")
    return " ".join(sentences + doubts)


def _doubts(amended: AmendedPlan, tally: Tally) -> Iterator[str]:
    """What in the way that it was run may make the result say less than it seems to."""
    plan = amended.plan
    if clocks := plan.with_clocks_of(plan.bots, amended.terms).seat_clocks:
        each = (f"{bot} had {clock}" for bot, clock in zip(plan.bots, clocks, strict=True))
        yield f"They played at time odds: {' and '.join(each)}."
    if amended.tie_sizes[1:] and not plan.sprt:
        yield (
            f"The run was extended from {counted(amended.tie_sizes[0], 'match', 'matches')}: "
            "if that was done for its result, this is less sure than it says."
        )
    if tally.samples.total() > (positions := plan.different_starts):
        yield (
            f"The book has only {counted(int(positions), 'position')}, so bots that do not vary "
            "have repeated games, and this is less sure than it says."
        )
    if changed := " and ".join(bot for bot in plan.bots if bot in amended.replaced):
        yield (
            f"The code of {changed} was replaced midway, "
            "so this result is over more than one program."
        )


def _warning(plan: Plan, tally: Tally, played: int) -> str:
    """Why the matches show little about strength, if they do."""
    if _forfeits(plan, tally).total() >= _DECISIVE_SHARE * played:
        faults = _faults(plan, tally, played)
        return f"Forfeits hide which bot plays better: {faults}. Fix that, and play again."
    if (stopped := tally.endings["max_decisions"]) >= _DECISIVE_SHARE * played:
        return (
            f"Unfinished games hide which bot plays better: {stopped:,} of {played:,} ended in a "
            "game that was drawn at the limit on decisions. Replay one to see why."
        )
    resigned = tally.endings["resigned"]
    decisions = sum(tally.count(bot, "decisions") for bot in plan.bots)
    if 2 * resigned > played and decisions <= _FEW_DECISIONS * played:
        return (
            f"Early resignations hide which bot plays better: {resigned:,} of {played:,} were "
            "resigned, most within a few moves. Replay one to see why."
        )
    if played >= _FEWEST_REPEATS and tally.has_two_shapes_at_most:  # one for each first mover
        return (
            "The bots seem to repeat the same games, which shows little about their strength: "
            f"{_cure_for_repeats(plan)}."
        )
    return ""


def _cure_for_repeats(plan: Plan) -> str:
    """Dice or random openings vary the games, so with either the cause lies in the bots."""
    opening = usual_opening(plan.terms.variant, paired=True)
    if plan.terms.random_opening >= opening:
        return "replay a few to see why"
    return f"play again with {'' if plan.paired else '--paired and '}--random-opening {opening}"


def _forfeits(plan: Plan, tally: Tally) -> Counter[str]:
    return +Counter({bot: tally.count(bot, "forfeits_in_play") for bot in plan.bots})


def _faults(plan: Plan, tally: Tally, played: int) -> str:
    counts = _forfeits(plan, tally).most_common()
    who = " and ".join(f"{bot} forfeited {count:,}" for bot, count in counts)
    return f"{who} of {played:,} by time-out, crash or illegal answers"


def _of_rating(first: str, second: str, played: int, elo: Estimate | None) -> str:
    assert elo is not None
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


def _of_points(first: str, second: str, played: int, lead: Estimate | None) -> str:
    if lead and (lead.low > 0 or lead.high < 0):
        stronger, weaker = (first, second) if lead.low > 0 else (second, first)
        least, most = sorted((abs(lead.low), abs(lead.high)))
        digits = 2 if least >= 0.005 else 3  # so that it does not read as 0
        return (
            f"{stronger} is stronger than {weaker}, by about {abs(lead.value):.{digits}f} points a "
            f"game (95% sure that it is between {least:.{digits}f} and {most:.{digits}f})."
        )
    if lead is None or played < _TOO_FEW:
        return "That is too few matches to tell which bot wins more points: play 100 or more."
    return (
        f"These matches cannot tell which bot wins more points: {first} may be from "
        f"{abs(lead.low):.2f} points a game behind to {lead.high:.2f} ahead. "
        f"To halve that range, play about {4 * played:,} matches."
    )


def _verdict(first: str, second: str, test: Sprt) -> str:
    low, high, _ = test.hypotheses
    unit = _unit(test)
    if test.verdict == "H1":
        if low < 0:
            finding = f"it is not as much as {-low:g} {unit} weaker than {second}"
        else:
            finding = f"it is stronger than {second}" + (f" by over {low:g} {unit}" if low else "")
        return f"{first} passes: {finding} (95% sure)."
    if high > 0:
        finding = f"it is not as much as {high:g} {unit} stronger than {second}"
    else:
        finding = f"it is weaker than {second}" + (f" by over {-high:g} {unit}" if high else "")
    return f"{first} fails: {finding} (95% sure)."


def _no_verdict(first: str, second: str, test: Sprt) -> str:
    low, high, _ = test.hypotheses
    return (
        f"No verdict yet on whether {first}'s lead over {second} is nearer {low:g} or {high:g} "
        f"{_unit(test)}: it takes more matches, or bounds that are further apart."
    )


def _unit(test: Sprt) -> str:
    return "Elo" if test.hypotheses.metric == WINS else "points a game"
