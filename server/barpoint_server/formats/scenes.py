"""A log as a person follows it: each event in words, with the board as it then stood."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from barpoint.v1 import event_pb2
from barpoint_client.board import draw_board
from barpoint_client.narration import describe, printable
from barpoint_referee import wire
from barpoint_referee.errors import InputError
from barpoint_referee.position import Position
from barpoint_referee.terms import pairing_from, terms_from
from barpoint_referee.variants.base import Variant


class Scene(NamedTuple):
    event: event_pb2.Event
    started: event_pb2.MatchStarted
    variant: Variant
    position: Position | None  # as seat 0 sees it; None before the first game
    moved: bool  # whether this event changed the board

    @property
    def line(self) -> str:
        return f"{self.event.seq:>4}  {describe(self.event, self.started)}"

    def position_lines(self, seat: int) -> list[str]:
        """The position with that seat to act, as text to copy into `legal` or `ask`."""
        if self.position is None:
            return []
        return [self.variant.notation.write(self.position.swapped() if seat else self.position)]

    def board(self) -> list[str]:
        if self.position is None:
            return []
        return draw_board(self.variant.course, self.position, 0, self.started.bots)


def scenes(events: Iterable[event_pb2.Event]) -> Iterator[Scene]:
    """Raises InputError if the events cannot be drawn. It does not check them against the rules."""
    scene = None
    for event in events:
        if scene is None:
            if not event.HasField("match_started"):
                raise InputError(f"the log of {event.match_id} does not begin with match_started")
            started = event.match_started
            pairing_from(started)
            scene = Scene(event, started, terms_from(started).variant, None, moved=False)
        position = _position_in(event) or scene.position
        scene = scene._replace(event=event, position=position, moved=position != scene.position)
        yield scene


def write_text(events: Iterable[event_pb2.Event], *, boards: bool = False) -> Iterator[str]:
    """A log as lines of text."""
    for scene in scenes(events):
        if scene.event.seq == 1:
            at = scene.event.at.ToJsonString()[:19].replace("T", " ")
            yield printable(f"Match {scene.event.match_id}, {at} UTC")
        yield scene.line
        if boards and scene.moved:
            yield from ("", *scene.board(), "")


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
