"""How long each of a tournament's bots has kept it waiting."""

from collections.abc import Iterable

from barpoint_referee.tournament.plan import Plan
from barpoint_referee.tournament.schedule import Fixture
from barpoint_server.live.referee import Referee


class Absences:
    """Started bots are the host's to provide, so they never forfeit for being absent."""

    def __init__(self, plan: Plan, referee: Referee) -> None:
        self._plan = plan
        self._referee = referee
        self._since: dict[str, int] = {}

    def is_present(self, bot: str) -> bool:
        variant = self._plan.terms.variant.name
        return any(variant in stream.variants for stream in self._referee.lobby.streams(bot))

    def look_at(self, bot: str) -> bool:
        """Note whether a bot is here. Returns whether it has just gone."""
        if self.is_present(bot):
            self._since.pop(bot, None)
        elif bot not in self._since:
            self._since[bot] = self._referee.time.now()
            return True
        return False

    def start_afresh(self, bots: Iterable[str]) -> None:
        """Give these bots their whole time again."""
        for bot in bots:
            self._since.pop(bot, None)
            self.look_at(bot)

    def overdue(self, limit_ms: int | None) -> set[str]:
        if limit_ms is None:
            return set()
        long_ago = self._referee.time.now() - limit_ms
        late = {bot for bot, since in self._since.items() if since <= long_ago}
        return {bot for bot in late & self._plan.remote if not self.is_present(bot)}

    def no_shows(self, fixture: Fixture, overdue: set[str]) -> list[int]:
        """The seats that forfeit now. A bot must be present itself to win that way."""
        seats = [seat for seat, bot in enumerate(fixture.bots) if bot in overdue]
        if len(seats) == 1 and not self.is_present(fixture.bots[1 - seats[0]]):
            return []
        return seats
