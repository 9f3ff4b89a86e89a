"""What a bot says of its own failure is for its owner and the host. Others see only its kind."""

import re

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.match import wire

_CRASHED = " crashed"
_KIND = re.compile(
    r"[A-Z]\w{0,60}(?=:)|[\w.]{0,100}(?:Error|Exception)(?=:|$)"
    r"|(?:its process|the engine) (?:exited with status \d+|was ended by signal \d+ \([\w ]+\))",
    re.ASCII,
)


def crashed_seat(ended: event_pb2.MatchEnded) -> int | None:
    """The seat whose private text a match's end may hold."""
    winner = wire.winner_of(ended.result)
    return 1 - winner if ended.ending == game_pb2.ENDING_CRASHED and winner is not None else None


def make_public(ended: event_pb2.MatchEnded) -> None:
    """Cut the private text out of a match's end. Its log still verifies."""
    if ended.ending != game_pb2.ENDING_CRASHED:
        return
    bot, has_cause, cause = ended.detail.partition(f"{_CRASHED}: ")
    if has_cause:
        kind = _KIND.match(cause)
        ended.detail = f"{bot}{_CRASHED}: {kind[0]}" if kind else bot + _CRASHED
