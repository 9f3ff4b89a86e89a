"""How long each of a tournament's bots has kept it waiting."""

from collections.abc import Callable, Iterable

from barpoint_referee.errors import quoted
from barpoint_referee.tournament.plan import Plan
from barpoint_referee.tournament.schedule import Fixture
from barpoint_server.live.referee import Referee
from barpoint_server.live.stream import Stream


class NoShowTimers:
    """Since when each bot has been absent, and which of them forfeit for that.

    A bot is absent if it has no stream, or leaves no room for a match that could start.
    Started bots are the host's to provide, so they are never overdue.
    """

    def __init__(self, plan: Plan, referee: Referee, is_needed: Callable[[str], bool]) -> None:
        self.connected: set[str] = set()
        self.plan = plan
        self._referee = referee
        self._is_needed = is_needed
        self._since: dict[str, int] = {}

    def __contains__(self, bot: str) -> bool:
        return bot in self._since

    def update_bot(self, bot: str) -> bool:
        """Note whether a bot is here. Returns whether it has just come or gone."""
        variant, was_connected = self.plan.terms.variant.name, bot in self.connected
        streams = [s for s in self._referee.lobby.streams(bot) if variant in s.variants]
        (self.connected.add if streams else self.connected.discard)(bot)
        if any(map(_serves_the_host, streams)) or (streams and not self._is_needed(bot)):
            self._since.pop(bot, None)
        elif bot not in self._since:
            self._since[bot] = self._referee.time.now()
            for stream in streams:
                if stream.matches and bot in self.plan.remote:
                    stream.notify(
                        f"a match of {quoted(self.plan.name)} is due, and the matches that this "
                        "bot sought leave no room for it: it counts as absent until one ends"
                    )
        return was_connected != bool(streams)

    def restart(self, bots: Iterable[str]) -> None:
        """Give these bots their whole time again."""
        for bot in bots:
            self._since.pop(bot, None)
            self.update_bot(bot)

    def overdue(self, limit_ms: int | None) -> set[str]:
        if limit_ms is None:
            return set()
        long_ago = self._referee.time.now() - limit_ms
        return {
            bot
            for bot, since in self._since.items()
            if since <= long_ago
            and bot in self.plan.remote
            and not self._is_warming_up(bot, came_by=since + limit_ms)
        }

    def no_shows(self, fixture: Fixture, overdue: set[str]) -> list[int]:
        """The seats that forfeit now. A bot must be connected itself to win that way."""
        seats = [seat for seat, bot in enumerate(fixture.bots) if bot in overdue]
        if len(seats) == 1 and fixture.bots[1 - seats[0]] not in self.connected:
            return []
        return seats

    def _is_warming_up(self, bot: str, came_by: int) -> bool:
        """A stream that came later does not count, or a bot could put its match off for ever."""
        return any(s.warming and s.joined_at < came_by for s in self._referee.lobby.streams(bot))


def _serves_the_host(stream: Stream) -> bool:
    """Whether it has room, or has given some to a match that the host set."""
    return stream.room > 0 or any(not live.match.lineup.seek_ids for live in stream.matches)
