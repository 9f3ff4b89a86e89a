"""The order of the bots, with its tie-breaks."""

from bisect import bisect_right

from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.schedule import Format


def ranks(ledger: Ledger) -> dict[str, int]:
    """Each bot's place, from 1. Bots that no tie-break parts share one; the withdrawn come last."""
    bots = ledger.plan.bots
    scores = {bot: ledger.score(bot) for bot in bots}
    main = {bot: (bot not in ledger.withdrawn, *_main_key(ledger, bot, scores)) for bot in bots}
    keys = {bot: (*main[bot], *_tie_breaks(ledger, bot, main)) for bot in bots}
    rising = sorted(keys.values())
    return {bot: 1 + len(bots) - bisect_right(rising, keys[bot]) for bot in bots}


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
