"""A match of backgammon that was played elsewhere, put through the machine from its record.

A record has dice but no secret, and no times. It may also stop anywhere, and its players may resign
one game and play on. So this match does nothing by itself but pass: each roll, and each game's
start and end, is an input. One that the rules forbid raises InputError, and logs nothing.
"""

from collections.abc import Mapping

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError
from barpoint_referee.match import wire
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.machine import Decision, Match
from barpoint_referee.match.notes import NO_NOTES
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.game import Dice, Game, GameResult, Phase
from barpoint_referee.rules.position import Position
from barpoint_referee.rules.variants.backgammon import Backgammon

_DUE = {
    Phase.ROLL: "roll",
    Phase.OFFER_CUBE: "roll or double",
    Phase.ANSWER_CUBE: "take or drop",
    Phase.MOVE: "play its roll",
}


class _NoSecret(Chance):
    def commitment(self) -> str:
        return ""


class ImportedMatch(Match):
    """With 0 points it is a money session, which has any number of games."""

    def __init__(
        self, match_id: str, players: tuple[str, str], points: int, rules: Mapping[str, str]
    ) -> None:
        terms = Terms(Backgammon(rules), points, Clock(), max_decisions=0, imported=True)
        super().__init__(match_id, terms, Lineup(players), _NoSecret(b""))
        self._game: Game | None = None
        self._last_ending = game_pb2.ENDING_ABORTED

    @property
    def game(self) -> Game:
        """The one that has started and is not yet scored."""
        if self._game is None:
            raise InputError("no game is in progress")
        return self._game

    def points_needed(self, seat: int) -> int:
        """To win the match. In a money session it is 0."""
        return self.terms.points and self.terms.points - self.score[seat]

    def check_turn(self, seat: int, *phases: Phase) -> None:
        """Raise InputError unless the game waits for this seat, in one of these phases."""
        game = self.game
        if game.phase is Phase.OVER:
            raise InputError("the game is over")
        if game.seat != seat or game.phase not in phases:
            raise InputError(f"it is for {self.lineup.bots[game.seat]} to {_DUE[game.phase]}")

    def start_game(self, opening_roll: Dice | None) -> None:
        """Seat 0's die comes first. Without a roll, all that the game can do is end."""
        if self._ended or self._game:
            raise InputError("the match is over" if self._ended else "a game is in progress")
        if opening_roll and len(set(_checked(opening_roll))) == 1:
            raise InputError("a game cannot open with a double")
        stakes, side = self._next_game(), self.terms.variant.starting_side
        if opening_roll:
            self._play_on(self._log_start(self.terms.start(opening_roll, stakes), [opening_roll]))
        else:
            self._play_on(self._log_start(Game(Position(side, side), 0, Phase.OVER, stakes), []))

    def roll(self, seat: int, dice: Dice) -> None:
        self.check_turn(seat, Phase.ROLL)
        self._events.add_rolled(seat, _checked(dice))
        self._play_on(self.terms.variant.after_roll(self.game, dice))

    def act(self, seat: int, text: str) -> None:
        self.check_turn(seat, Phase.MOVE, Phase.OFFER_CUBE, Phase.ANSWER_CUBE)
        if limits.exceeds(text, limits.ACTION_BYTES):
            raise InputError(f"the action is over {limits.ACTION_BYTES} bytes long")
        assert self._decision is not None
        self._accept(self._decision, self._decision.actions.find(text), NO_NOTES, 0, 0)

    def win_game(self, winner: int, points: int) -> None:
        """Score the game. Unless it was played out, the loser has resigned it."""
        game, name = self.game, self.lineup.bots[winner]
        if game.result and game.result.winner != winner:
            raise InputError(f"{name} lost this game")
        if points not in (allowed := self._worths(game, winner)):
            how = "the game" if game.result else "a resignation here"
            worth = " or ".join(map(str, sorted(allowed)))
            raise InputError(f"{how} is worth {worth}, and not {points}")
        self._last_ending = game_pb2.ENDING_NORMAL if game.result else game_pb2.ENDING_RESIGNED
        self._game = self._decision = None
        self._score_game(GameResult(winner, points), self._last_ending)
        if 0 < self.terms.points <= self.score[winner]:
            self._end(wire.WINS[winner], self._last_ending, "")

    def leave_game(self) -> None:
        """The record of the game stops with no result."""
        if self.game.result:
            raise InputError("the game has a winner")
        self._game = self._decision = None
        self._last_ending = game_pb2.ENDING_ABORTED
        void = event_pb2.GameEnded(result=game_pb2.RESULT_VOID, ending=self._last_ending)
        self._events.add(game_ended=void)

    def stop(self) -> None:
        """The record ends, between games. A money session then goes to whoever leads."""
        if self._game:
            raise InputError("a game is in progress")
        if self._ended:
            return
        if self.terms.points or self._last_ending == game_pb2.ENDING_ABORTED:
            self._end(game_pb2.RESULT_VOID, game_pb2.ENDING_ABORTED, "")
        else:
            self._end(self._result_by_score(), self._last_ending, "")

    def _worths(self, game: Game, winner: int) -> set[int]:
        cube, needed = game.stakes.cube, self.points_needed(winner)
        value = game.stakes.cube_value
        if game.result is None:  # a single game, a gammon, a backgammon, or the whole match
            return {value, 2 * value, 3 * value, needed or value}
        may_be_jacoby = not self.terms.points and cube and cube.owner is None
        return {game.result.points, value} if may_be_jacoby else {game.result.points}

    def _play_on(self, game: Game | None) -> None:
        assert game is not None
        self._game, self._decision = game, None
        if game.phase in (Phase.ROLL, Phase.OVER):
            return
        if actions := self.terms.variant.actions(game):
            self._decision = Decision(self.seq, game.seat, game, actions)
        else:
            self._events.add(passed=event_pb2.Passed(seat=game.seat))
            self._play_on(self.terms.variant.after_pass(game))


def _checked(dice: Dice) -> Dice:
    if not all(1 <= die <= 6 for die in dice):
        raise InputError(f"a die shows 1 to 6, so there is no roll {dice[0]}-{dice[1]}")
    return dice
