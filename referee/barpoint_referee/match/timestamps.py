"""Checking the time that a log charges against the time that passed between its events."""

import math
from collections.abc import Sequence

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.machine import Match
from barpoint_referee.match.replay import LogError

# The calendar is not the referee's clock, and may be adjusted. So only a gross gap is a fault.
_LEAST_SHARE = 0.5
_SLACK_MS = 20


def check_timestamps(events: Sequence[event_pb2.Event], match: Match) -> None:
    """Raise LogError where a decision took far longer than its events lie apart.

    `match` is what these events replay to.
    """
    elapsed_ms, before = 0.0, events[0].at.ToMilliseconds()
    for event in events:
        at = event.at.ToMilliseconds()
        elapsed_ms += at - before if at >= before else math.inf  # the calendar was set back
        before = at
        kind = event.WhichOneof("kind")
        if kind in ("presence", "refused"):  # the same decision is still open
            continue
        what, taken_ms = "a decision", event.acted.thinking_ms
        if event.game_ended.ending == game_pb2.ENDING_TIMEOUT:
            loser = 0 if wire.winner_of(event.game_ended.result) else 1
            what, taken_ms = "a time-out", match.clocks[loser].used_ms
        if elapsed_ms + _SLACK_MS < _LEAST_SHARE * taken_ms:
            raise LogError(
                match.id,
                event.seq,
                f"it is {what} after {taken_ms} ms, but comes {elapsed_ms:.0f} ms after its prompt",
            )
        elapsed_ms = 0
