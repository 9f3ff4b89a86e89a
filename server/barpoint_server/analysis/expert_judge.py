"""`expert` as a judge. It weighs all of a roll's outcomes at once, and so is quick."""

from collections.abc import Sequence

from barpoint_client.builtin.expert import check_variant
from barpoint_client.expert.cube import POINTS, SCORE, UTILITY, Worths
from barpoint_client.expert.leaves import Leaves
from barpoint_client.expert.look_ahead import LookAhead
from barpoint_client.expert.payoffs import payoffs_for
from barpoint_referee.match.terms import Terms
from barpoint_referee.rules.game import Game, Phase
from barpoint_server.analysis.judge import Judge, Opinion, Review


class ExpertJudge(Judge):
    """Luck is judged by the network alone, and an error with the bot's own look ahead."""

    def opinions(self, terms: Terms, games: Sequence[Game]) -> list[Opinion]:
        check_variant(terms.variant.name)
        worths: dict[Game, Worths] = {}
        for seat in (0, 1):
            if moves := [g for g in games if g.phase is Phase.MOVE and g.seat == seat]:
                best = Leaves(terms.variant, moves).best(moves[0].stakes)
                worths |= dict(zip(moves, best, strict=True))
        for game in set(games) - worths.keys():
            worths[game] = LookAhead(terms.variant, game).worth()
        return [_opinion(terms, game, worths[game]) for game in games]

    def review(self, terms: Terms, game: Game, index: int) -> Review:
        look = LookAhead(terms.variant, game)
        worths = look.best_actions(also=[index])
        best = max(worths, key=lambda each: worths[each][UTILITY])
        error = float(worths[best][UTILITY] - worths[index][UTILITY]) / look.unit
        return Review(best, error, _opinion(terms, game, worths[index]))


def _opinion(terms: Terms, game: Game, worth: Worths) -> Opinion:
    figures = worth.tolist()
    for_the_match = payoffs_for(terms.variant, game.stakes, game.seat).is_for_the_match
    match_chance = figures[UTILITY] if for_the_match else None
    return Opinion(figures[POINTS], figures[SCORE], match_chance).for_seat_0(game.seat)
