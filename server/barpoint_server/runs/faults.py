"""The started bots that cannot play, and what that does to a run."""

from collections.abc import Collection, Sequence
from pathlib import Path

import structlog

from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.builds import prepare_all
from barpoint_server.bots.output import BotError

log = structlog.get_logger()


class Faults:
    """The first fault of each bot that has failed in this process, if the plan lets it forfeit."""

    def __init__(self, plan: Plan) -> None:
        self.by_bot: dict[str, BotError] = {}
        self._plan = plan

    def note(self, error: BotError) -> bool:
        """Returns whether it is the bot's first. Raises the error if it stops the run."""
        if not (self._plan.forfeits and error.to_mend):
            raise error
        if error.to_mend in self.by_bot:
            return False
        self.by_bot[error.to_mend] = error
        log.warning("a bot cannot play", bot=error.to_mend, cause=error.what)
        return True

    def check_some_can_play(self, left_out: Collection[str]) -> None:
        """A run of nothing but forfeits is not worth storing."""
        if self.by_bot and all(bot in self.by_bot or bot in left_out for bot in self._plan.bots):
            raise InputError("no bot can play: mend the faults above, and run this again")

    async def prepare(
        self, specs: Sequence[BotSpec], log_dir: Path, built_before: Collection[str] = ()
    ) -> list[BotSpec]:
        """Unpack and build these bots. Returns those that are ready to start.

        If the same code was `built_before`, it is the machine that has changed, so nobody forfeits.
        """
        ready, failures = await prepare_all(specs, self._plan.sandbox, self._plan.digests, log_dir)
        for bot, error in failures.items():
            if bot in built_before:
                raise BotError(
                    f"{error.what}; the same code built before", error.output, error.path
                )
            self.note(error)
        return [spec for spec in ready if spec.name not in failures]
