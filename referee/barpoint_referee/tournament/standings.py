"""Where a tournament stands: each bot's counts and place, and what is left to play."""

from bisect import bisect_right
from collections import Counter

from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.pairing import fixed_rounds
from barpoint_referee.tournament.schedule import Format
from barpoint_referee.tournament.tally import Tally

_LEADS = ("lead_among_level", "lead_in_points")
TIE_BREAKS = {
    Format.ROUND_ROBIN: _LEADS,
    Format.GAUNTLET: _LEADS,
    Format.SWISS: ("opponents_score", *_LEADS),
    Format.KNOCKOUT: (),
}


def remaining_matches(ledger: Ledger) -> int:
    """Matches still to play, with an estimate for the rounds that are not paired yet."""
    plan = ledger.plan
    if ledger.finished or not ledger.rounds:
        return 0 if ledger.finished else plan.scheduled
    rounds_left = plan.rounds - len(ledger.rounds)
    if plan.format is Format.KNOCKOUT:
        ties_left = max(0, len(ledger.rounds[-1].ties) + len(ledger.rounds[-1].byes) - 1)
    elif plan.format is Format.SWISS:
        ties_left = rounds_left * ((len(plan.bots) - len(ledger.withdrawn)) // 2)
    else:  # only a late entrant's rounds are not paired at the start
        unpaired = fixed_rounds(ledger)[len(ledger.rounds) :] if rounds_left else []
        ties_left = sum(ledger.withdrawn.isdisjoint(tie) for each in unpaired for tie in each.ties)
    return sum(map(ledger.unplayed, ledger.ties)) + (ties_left * plan.matches if rounds_left else 0)


def counts_by_bot(ledger: Ledger, total: Tally) -> dict[str, Counter[str]]:
    """The counts of all ties' tallies, with each walkover as a forfeit."""
    counts = {bot: Counter(total.counts.get(bot)) for bot in ledger.plan.bots}
    for tie in ledger.ties:
        for bot in tie.bots:
            if walkovers := ledger.walkovers(tie, bot):
                counts[bot].update(wins=walkovers, forfeit_wins=walkovers)
                counts[tie.opponent(bot)].update(losses=walkovers, forfeit_losses=walkovers)
    return counts


def ranks(ledger: Ledger) -> dict[str, int]:
    """Each bot's place, from 1. Bots that no tie-break parts share one; the withdrawn come last."""
    return places_by(sort_keys(ledger))


def sort_keys(ledger: Ledger) -> dict[str, tuple[float, ...]]:
    """For each bot: whether it is still in, its main figure, and then the format's `TIE_BREAKS`."""
    bots = ledger.plan.bots
    scores = {bot: ledger.score(bot) for bot in bots}
    main = {bot: (bot not in ledger.withdrawn, *_main_key(ledger, bot, scores)) for bot in bots}
    return {bot: (*main[bot], *_tie_breaks(ledger, bot, main)) for bot in bots}


def places_by(keys: dict[str, tuple[float, ...]]) -> dict[str, int]:
    rising = sorted(keys.values())
    return {bot: 1 + len(keys) - bisect_right(rising, key) for bot, key in keys.items()}


def _main_key(ledger: Ledger, bot: str, scores: dict[str, float]) -> tuple[float, ...]:
    ties = ledger.ties_of(bot)
    match ledger.plan.format:
        case Format.KNOCKOUT:
            lost_in = (t.round for t in ties if not ledger.unplayed(t) and ledger.winner(t) != bot)
            return (next(lost_in, ledger.plan.rounds + 1),)
        case Format.GAUNTLET:  # the first bot plays more than the others
            at_stake = sum(
                tie.score(each) + ledger.walkovers(tie, each) for tie in ties for each in tie.bots
            )
            return (scores[bot] / max(at_stake, 1),)
        case Format.SWISS:
            return scores[bot], sum(scores[tie.opponent(bot)] for tie in ties)
        case Format.ROUND_ROBIN:
            return (scores[bot],)


def _tie_breaks(ledger: Ledger, bot: str, main: dict[str, tuple[float, ...]]) -> tuple[float, ...]:
    """The lead in wins over those that it is level with, then the lead in points over all."""
    if ledger.plan.format is Format.KNOCKOUT:
        return ()
    among_level = in_points = 0.0
    for tie in ledger.ties_of(bot):
        opponent = tie.opponent(bot)
        in_points += tie.points(bot) - tie.points(opponent)
        if main[opponent] == main[bot]:
            among_level += tie.score(bot) - tie.score(opponent)
    return among_level, in_points
