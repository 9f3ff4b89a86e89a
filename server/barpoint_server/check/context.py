"""What the steps of one check share."""

from barpoint_client.specs import BotSpec
from barpoint_referee.match.clock import Clock
from barpoint_server.check.bot_under_test import BotUnderTest, Rewrite
from barpoint_server.check.faults import FaultError
from barpoint_server.check.scenarios import Scenario, opening
from barpoint_server.check.scripted_match import ScriptedMatch


class CheckContext:
    """The bot under test, started again whenever a step needs it after it was stopped."""

    def __init__(self, spec: BotSpec, variant: str | None, clock: Clock) -> None:
        self.spec = spec
        self.clock = clock
        self.passed: set[str] = set()  # the names of steps
        self.slow_starts = 0
        self._variant = variant
        self._bot: BotUnderTest | None = None

    @property
    def bot(self) -> BotUnderTest:
        return self._bot or self.restart()

    @property
    def variants(self) -> list[str]:
        """The variants to check."""
        played = self.bot.variants
        if self._variant and self._variant not in played:
            raise FaultError(
                f"it plays {', '.join(played)}, and not {self._variant}",
                "Add the variant to the hello, or leave out --variant.",
            )
        return [self._variant] if self._variant else played

    def restart(self, rewrite: Rewrite | None = None) -> BotUnderTest:
        """Start the bot afresh, and wait for its hello."""
        self.stop()
        self._bot = BotUnderTest(self.spec, rewrite)
        self._bot.greet()
        # As in a match, a bot that was too slow for its warm-up as well gets no more.
        if self.slow_starts == 1 or (self._bot.hello.warm_up and not self.slow_starts):
            self.warm_up()
        return self._bot

    def stop(self) -> list[str]:
        """Kill the bot, if it runs. Returns the end of its output."""
        bot, self._bot = self._bot, None
        if bot is None:
            return []
        bot.close()
        return bot.process.output()

    def match(
        self, scenario: Scenario, seat: int | None = None, clock: Clock | None = None
    ) -> ScriptedMatch:
        return ScriptedMatch(self.bot, scenario, clock or self.clock, seat)

    def warm_up(self) -> None:
        """One throwaway prompt, with as much time as a bot has to start."""
        clock = self.clock._replace(lag_ms=round(1000 * self.spec.start_up_seconds))
        match = self.match(opening(self.variants[0]), clock=clock)
        match.ask()
        match.finish()
