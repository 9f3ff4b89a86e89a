"""Noticing that two repeatable bots play the same game again, which proves nothing new."""

from barpoint.v1 import event_pb2, play_pb2
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.text.narration import PLAYED_OUT

_GAMES_REMEMBERED = 1000  # such bots repeat themselves within a few


class Repeats:
    """Knows each game by its bots, and the positions in which this bot was to act."""

    def __init__(self) -> None:
        self._running: dict[str, int] = {}
        self._finished: dict[int, str] = {}

    def start(self, match_id: str, started: event_pb2.MatchStarted) -> None:
        """Follow a match, if nothing in its terms makes it differ from the last."""
        variant = VARIANTS.get(started.variant)
        if variant and not (variant.has_dice or started.random_opening):
            self._running[match_id] = hash(frozenset(started.bots))

    def add(self, prompt: play_pb2.Prompt) -> None:
        """Take in a decision of this bot's."""
        if (game := self._running.get(prompt.match_id)) is not None:
            self._running[prompt.match_id] = hash((game, prompt.position.SerializeToString()))

    def end(self, match_id: str, ended: event_pb2.MatchEnded) -> str | None:
        """The id of an earlier match that this one has repeated, if there is one."""
        game = self._running.pop(match_id, None)
        if game is None or ended.ending not in PLAYED_OUT:
            return None
        earlier = self._finished.get(game)
        if len(self._finished) < _GAMES_REMEMBERED:
            self._finished.setdefault(game, match_id)
        return earlier
