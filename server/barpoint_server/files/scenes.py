"""A log as a person follows it: each event in words, with the board as it then stood."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match import wire
from barpoint_referee.match.answers import RESIGN
from barpoint_referee.match.terms import lineup_from, terms_from
from barpoint_referee.rules.game import Crawford, Cube, Game, Phase, Stakes
from barpoint_referee.rules.position import Position
from barpoint_referee.rules.variant import Variant
from barpoint_referee.text.board import draw_board
from barpoint_referee.text.narration import describe, printable

_PHASE_AFTER = {"double": Phase.ANSWER_CUBE, "drop": Phase.OVER, RESIGN: Phase.OVER}


class Scene(NamedTuple):
    """One event, with the board after it."""

    event: event_pb2.Event
    started: event_pb2.MatchStarted
    variant: Variant
    position: Position | None  # as seat 0 sees it; None before the first game
    moved: bool  # whether this event changed the board
    game: Game | None = None  # with the turn, dice, cube and score that an ID holds

    @property
    def line(self) -> str:
        return f"{self.event.seq:>4}  {describe(self.event, self.started)}"

    def position_lines(self, seat: int) -> list[str]:
        """The position with that seat to act, as text to copy into `legal` or `ask`."""
        if self.position is None:
            return []
        return [self.variant.notation.write(self.position.swapped() if seat else self.position)]

    def id_lines(self) -> list[str]:
        """The ID of this moment, in a variant that has IDs."""
        position_id = self.game and self.variant.write_id(self.game)
        return [f"ID {position_id}"] if position_id else []

    def board(self) -> list[str]:
        if self.position is None:
            return []
        return draw_board(
            self.variant.course,
            self.position,
            0,
            self.started.bots,
            self.game.stakes if self.game else None,
        )


def scenes(events: Iterable[event_pb2.Event]) -> Iterator[Scene]:
    """Raises InputError if the events cannot be drawn. It does not check them against the rules."""
    scene = None
    for event in events:
        if scene is None:
            if not event.HasField("match_started"):
                raise InputError(f"the log of {event.match_id} does not begin with match_started")
            started = event.match_started
            lineup_from(started)
            scene = Scene(event, started, terms_from(started).variant, None, moved=False)
        position = _position_in(event) or scene.position
        game = _game_after(scene, event, position) if position else None
        moved = position != scene.position
        scene = scene._replace(event=event, position=position, moved=moved, game=game)
        yield scene


def write_text(events: Iterable[event_pb2.Event], *, boards: bool = False) -> Iterator[str]:
    """A log as lines of text."""
    for scene in scenes(events):
        if scene.event.seq == 1:
            at = scene.event.at.ToJsonString()[:19].replace("T", " ")
            when = "" if scene.started.imported else f", {at} UTC"
            yield printable(f"Match {scene.event.match_id}{when}")
        yield scene.line
        if boards and scene.moved:
            yield from ("", *scene.board(), *scene.id_lines(), "")


def _game_after(before: Scene, event: event_pb2.Event, position: Position) -> Game:
    """The game as far as the log has told it. A seat's next turn shows only with its roll."""
    game = before.game or Game(position, 0, Phase.ROLL, Stakes(before.started.points))
    stakes, dice, acted = game.stakes, None, event.acted
    match event.WhichOneof("kind"):
        case "game_started":
            started = event.game_started
            known = started.crawford in game_pb2.Crawford.values()
            crawford = Crawford(started.crawford) if known else Crawford.NOT_YET
            stakes = stakes._replace(crawford=crawford, cube=Cube() if started.cube else None)
            seat, phase = started.first_seat, Phase.ROLL
        case "rolled" if len(event.rolled.dice) == 2:
            seat, phase = event.rolled.seat, Phase.MOVE
            dice = (event.rolled.dice[0], event.rolled.dice[1])
        case "passed":
            seat, phase = not event.passed.seat, Phase.ROLL
        case "acted" if acted.action != "roll":
            seat, phase = not acted.seat, _PHASE_AFTER.get(acted.action, Phase.ROLL)
            if acted.cube:
                stakes = stakes._replace(cube=Cube(acted.cube, 1 if acted.seat else 0))
        case "game_ended":
            winner, points = wire.winner_of(event.game_ended.result), event.game_ended.points
            first, second = stakes.score
            score = (first + points * (winner == 0), second + points * (winner == 1))
            seat, phase, stakes = game.seat, Phase.OVER, stakes._replace(score=score)
        case _:
            return game
    return Game(position.swapped() if seat else position, 1 if seat else 0, phase, stakes, dice)


def _position_in(event: event_pb2.Event) -> Position | None:
    if event.HasField("game_started"):
        message, seat = event.game_started.position, event.game_started.first_seat
    elif event.HasField("acted"):
        message, seat = event.acted.position, event.acted.seat
    else:
        return None
    try:
        position = wire.position_from(message)
    except ValueError as error:
        raise InputError(f"match {event.match_id}, event {event.seq}: {error}") from None
    return position.swapped() if seat else position
