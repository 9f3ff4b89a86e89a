"""Putting a match to a judge.

A roll's luck is the judge's opinion after it, less the mean of that over all that could have been
rolled. The judge sees them all alike, so luck has a mean of 0 however wrong it is. The roll for
first move and the picks of a random opening are treated in the same way. A named double is not.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import permutations

from barpoint.v1 import event_pb2
from barpoint_client.expert.payoffs import payoffs_for
from barpoint_referee.match.terms import Terms, terms_from
from barpoint_referee.match.walk import Step, walk
from barpoint_referee.rules.game import ROLLS, Game, Phase, Stakes
from barpoint_server.analysis.judge import Judge, Opinion, mean_opinion
from barpoint_server.store.analysis import Finding

_CUBE_PHASES = (Phase.OFFER_CUBE, Phase.ANSWER_CUBE)
_ROLL_ODDS = [odds for _, odds in ROLLS]
_OPENING_ROLLS = list(permutations(range(1, 7), 2))

_Draw = tuple[list[Opinion], Sequence[float], int]  # all that could have come, its odds, what did


def findings_in(
    events: Sequence[event_pb2.Event], judge: Judge, *, with_errors: bool
) -> Iterator[Finding]:
    """One for each draw of chance and, with errors, for each decision that counts."""
    terms = terms_from(events[0].match_started)
    for step in walk(events):
        if draw := _draw(terms, judge, step):
            yield _of_luck(terms, step, *draw)
        elif with_errors and (finding := _of_decision(terms, judge, step)):
            yield finding


def _draw(terms: Terms, judge: Judge, step: Step) -> _Draw | None:
    variant, before = terms.variant, step.before
    if before is None:
        first, second = step.event.game_started.opening_rolls[-1].dice
        opinions = _opening_opinions(judge, terms, step.after.stakes)
        return opinions, [1] * len(opinions), _OPENING_ROLLS.index((first, second))
    if step.actions is None:
        games = [variant.after_roll(before, dice) for dice, _ in ROLLS]
        rolled = max(step.event.rolled.dice), min(step.event.rolled.dice)
        return judge.opinions(terms, games), _ROLL_ODDS, [dice for dice, _ in ROLLS].index(rolled)
    if step.event.acted.by_referee and step.taken is not None and before.phase not in _CUBE_PHASES:
        games = [variant.after_action(before, step.actions, n) for n in range(len(step.actions))]
        return judge.opinions(terms, games), [1] * len(games), step.taken
    return None


@lru_cache(256)
def _opening_opinions(judge: Judge, terms: Terms, stakes: Stakes) -> list[Opinion]:
    games = [terms.start(roll, stakes) for roll in _OPENING_ROLLS]
    distinct = list(dict.fromkeys(games))  # only two, unless the dice are also the first play's
    opinions = dict(zip(distinct, judge.opinions(terms, distinct), strict=True))
    return [opinions[game] for game in games]


def _of_luck(
    terms: Terms, step: Step, opinions: list[Opinion], odds: Sequence[float], drawn: int
) -> Finding:
    game = step.before or step.after
    opinions = [_with_match_chance(terms, game, opinion) for opinion in opinions]
    mean, came, sign = mean_opinion(opinions, odds), opinions[drawn], -1 if game.seat else 1
    expected, actual = (o.match_chance if terms.points else o.win_chance for o in (mean, came))
    match_luck = None if expected is None or actual is None else sign * (actual - expected)
    luck = sign * (came.value - mean.value)
    return Finding(step.event.seq, game.seat, luck, match_luck, None, None, *came)


def _of_decision(terms: Terms, judge: Judge, step: Step) -> Finding | None:
    """Not for a forced action, nor for a `roll` that was right: most are never in doubt."""
    game, actions, index = step.before, step.actions, step.taken
    if not (game and actions) or index is None or len(actions) == 1 or step.event.acted.by_referee:
        return None
    best, error, after = judge.review(terms, game, index)
    if game.phase is Phase.OFFER_CUBE and index == 0 and not error:
        return None
    better = actions.text(best) if error else None
    opinion = _with_match_chance(terms, game, after)
    return Finding(step.event.seq, game.seat, None, None, error, better, *opinion)


def _with_match_chance(terms: Terms, game: Game, opinion: Opinion) -> Opinion:
    """For a judge that thinks only of the game: as if it were for a middling stake."""
    if opinion.win_chance is None:
        return Opinion(opinion.value)
    if not terms.points or opinion.match_chance is not None:
        return opinion
    payoffs = payoffs_for(terms.variant, game.stakes, 0)
    points = game.stakes.cube_value * (terms.variant.most_points_without_cube + 1) // 2
    lost, won = payoffs.match_chance(-points), payoffs.match_chance(points)
    return opinion._replace(match_chance=lost + opinion.win_chance * (won - lost))
