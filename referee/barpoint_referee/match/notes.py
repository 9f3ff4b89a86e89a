"""What a bot says beside its action. Nobody else may see it until the match ends."""

from typing import NamedTuple

from barpoint.v1 import event_pb2, play_pb2

_MOST_POINTS = 1e6  # beyond any game, and keeps sums finite
VALUES = {"value": (-_MOST_POINTS, _MOST_POINTS), "win_chance": (0, 1), "match_chance": (0, 1)}
"""The fields in which a bot gives its values, each with its range."""


class Notes(NamedTuple):
    """An action's comment and values, under the names of their fields."""

    comment: str = ""
    value: float | None = None
    win_chance: float | None = None
    match_chance: float | None = None


NO_NOTES = Notes()


def notes_in(message: play_pb2.Answer | event_pb2.Acted) -> Notes:
    """A value that is out of its range is left out, since it is no reason to refuse an action."""
    has = message.HasField
    if not (message.comment or has("value") or has("win_chance") or has("match_chance")):
        return NO_NOTES
    given = {field.name: value for field, value in message.ListFields() if field.name in VALUES}
    values = {name: v + 0.0 for name, v in given.items() if VALUES[name][0] <= v <= VALUES[name][1]}
    return Notes(message.comment, **values)


def hide_notes(event: event_pb2.Event) -> bool:
    """Take them out of an event. Returns whether it had any."""
    if had_any := notes_in(event.acted) != NO_NOTES:
        for name in ("comment", "value", "win_chance", "match_chance"):
            event.acted.ClearField(name)
    return had_any
