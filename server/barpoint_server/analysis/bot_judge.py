"""Any bot that gives its values, as a judge.

A bot tells only of its own choice. So any other action is valued by what follows it: the bot is
asked about the next decision, once for each roll if one comes first.
"""

import shlex
from collections.abc import Sequence

from barpoint_client.expert.cube import POINTS, SCORE
from barpoint_client.expert.payoffs import payoffs_for
from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError
from barpoint_referee.match.answers import Refusal, read_answer
from barpoint_referee.match.notes import notes_in
from barpoint_referee.match.prompts import game_prompt
from barpoint_referee.match.terms import Terms
from barpoint_referee.rules.game import ROLLS, Game, Phase
from barpoint_referee.rules.notation import write_dice
from barpoint_referee.rules.variant import Variant
from barpoint_referee.text.narration import printable
from barpoint_server.analysis.judge import Judge, Opinion, Review, mean_opinion
from barpoint_server.check.respondent import MATCH_ID, Respondent, bare_start, start_respondent

_REMEMBERED = 5000  # answers. The same ones serve a move's error and the next roll's luck
_MOST_PASSES = 2  # in a row, that are looked through


class BotJudge(Judge):
    """The bot is started with the first question, and is in one endless match with no clock."""

    def __init__(self, spec: BotSpec) -> None:
        self._spec = spec
        self._respondent: Respondent | None = None
        self._setting: tuple[Variant, int] | None = None  # of its match
        self._answers: dict[Game, tuple[int, Opinion]] = {}
        self._asked = 0

    def opinions(self, terms: Terms, games: Sequence[Game]) -> list[Opinion]:
        return [self._opinion(terms, game) for game in games]

    def review(self, terms: Terms, game: Game, index: int) -> Review:
        variant, actions = terms.variant, terms.variant.actions(game)
        best, own = self._answer(terms, game)
        if best == index:
            return Review(best, 0, own)
        ideal, after = (
            self._opinion(terms, variant.after_action(game, actions, each))
            for each in (best, index)
        )
        payoffs, cube = payoffs_for(variant, game.stakes, game.seat), game.stakes.cube_value
        loss = (ideal.value - after.value) / cube
        if payoffs.is_for_the_match and None not in (ideal.match_chance, after.match_chance):
            loss = ((ideal.match_chance or 0) - (after.match_chance or 0)) / payoffs.unit(cube)
        return Review(best, max(0, -loss if game.seat else loss), after)

    def close(self) -> None:
        respondent, self._respondent = self._respondent, None
        self._answers.clear()
        if respondent:
            respondent.close()

    def _opinion(self, terms: Terms, game: Game, passes: int = 0) -> Opinion:
        variant = terms.variant
        if game.result:
            return _of_result(variant, game)
        if game.phase is Phase.ROLL:
            rolled = [(variant.after_roll(game, dice), odds) for dice, odds in ROLLS]
            if passes >= _MOST_PASSES:
                rolled = [each for each in rolled if variant.actions(each[0])]
            opinions = [self._opinion(terms, each, passes) for each, _ in rolled]
            return mean_opinion(opinions, [odds for _, odds in rolled]) if rolled else Opinion(0)
        if variant.actions(game):
            return self._answer(terms, game)[1]
        return self._opinion(terms, variant.after_pass(game), passes + 1)

    def _answer(self, terms: Terms, game: Game) -> tuple[int, Opinion]:
        """Its choice, and seat 0's opinion of the game after it."""
        respondent = self._respondent_for(terms)
        if game not in self._answers:
            if len(self._answers) == _REMEMBERED:
                self._answers.clear()
            self._answers[game] = self._ask(respondent, terms.variant, game)
        return self._answers[game]

    def _respondent_for(self, terms: Terms) -> Respondent:
        if not self._respondent or self._setting != (terms.variant, terms.points):
            self.close()
            self._spec.check_variant(terms.variant.name)
            start = bare_start(terms.variant, terms.points, self._spec.name)
            self._respondent = start_respondent(self._spec, [start], 0)
            self._setting = terms.variant, terms.points
        return self._respondent

    def _ask(self, respondent: Respondent, variant: Variant, game: Game) -> tuple[int, Opinion]:
        actions = variant.actions(game)
        prompt = game_prompt(variant, game, actions, respondent.detail)
        self._asked += 1
        prompt.match_id, prompt.seq = MATCH_ID, self._asked
        answer = respondent.answer(prompt)
        if answer.HasField("failure"):
            raise self._fault(f"failed: {answer.failure}", variant, game)
        if not isinstance(choice := read_answer(answer, actions), int):
            fault = f"is refused: {choice.message}" if isinstance(choice, Refusal) else "resigned"
            raise self._fault(fault, variant, game)
        _, value, win_chance, match_chance = notes_in(answer)
        if value is None:
            raise self._fault(
                "gave no value, or none that is a number: a judge gives one with every answer, "
                "as in Choice(index, value=0.3)",
                variant,
                game,
            )
        if (after := variant.after_action(game, actions, choice)).result:
            known = _of_result(variant, after)
            return choice, Opinion(known.value) if win_chance is None else known
        return choice, Opinion(value, win_chance, match_chance).for_seat_0(game.seat)

    def _fault(self, what: str, variant: Variant, game: Game) -> InputError:
        self.close()
        position = variant.notation.write(game.position)
        where = f"It was asked to name a double in {position}"
        if game.phase is not Phase.NAME_DOUBLE:
            words = ["barpoint", "ask", self._spec.text, variant.name]
            words += [variant.write_id(game) or position]
            words += ["--dice", write_dice(game.dice)] if game.dice else []
            words += [f"--rule={key}={value}" for key, value in variant.rules.items()]
            where = f"To see its output there, run: {shlex.join(words)}"
        return InputError(printable(f"the judge {self._spec.name} {what}. {where}"))


def _of_result(variant: Variant, game: Game) -> Opinion:
    assert game.result is not None
    points = -game.result.points if game.result.winner else game.result.points
    payoffs = payoffs_for(variant, game.stakes, 0)
    match_chance = payoffs.match_chance(points) if game.stakes.points else None
    return Opinion(payoffs.of(points)[POINTS], payoffs.of(points)[SCORE], match_chance)
