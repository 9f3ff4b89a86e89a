"""The steps of a check. Each returns what it saw, or raises FaultError or SkipError."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from google.protobuf.message import Message

from barpoint.v1 import play_pb2
from barpoint_client.in_process import ENGINE_WAS_KILLED
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.match.clock import Clock
from barpoint_referee.rules.game import Phase
from barpoint_server.check import scenarios
from barpoint_server.check.bot_under_test import (
    BotUnderTest,
    FaultError,
    Rewrite,
    SkipError,
    SlowStartError,
)
from barpoint_server.check.scenarios import Scenario
from barpoint_server.check.scripted_match import ScriptedMatch

_SHORT_CLOCK = Clock(move_ms=1000)
_EXIT_SECONDS = 3
_DECISIONS = 2  # in each match
_TRIES_FOR_A_PASS = 8
_DECISIONS_AROUND_A_PASS = 3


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
        match = self.match(scenarios.opening(self.variants[0]), clock=clock)
        match.ask()
        match.finish()


class Step(NamedTuple):
    """One thing that is checked, with what to tell the author of a bot that fails it."""

    name: str
    run: Callable[[CheckContext], str]
    advice: str
    needs: str | None = "hello"  # a step that must have passed


def _hello(context: CheckContext) -> str:
    hello = context.bot.hello
    detail = play_pb2.Detail.Name(hello.detail or play_pb2.DETAIL_ACTIONS)
    return f"{', '.join(context.variants)}; {detail}{'; events' if hello.events else ''}"


def _prompts(context: CheckContext) -> str:
    prompts = [
        prompt
        for variant in context.variants
        for scenario in scenarios.of_every_kind(variant)
        for prompt in _play_on(context.match(scenario)).prompts
    ]
    kinds = ", ".join(Phase(kind).name for kind in sorted({prompt.kind for prompt in prompts}))
    return f"{len(prompts)} legal answers to {kinds}"


def _rejection(context: CheckContext) -> str:
    match = _any_match(context)
    match.reject()
    _play_on(match)
    return "it answered the new prompt"


def _cut_stream(context: CheckContext) -> str:
    match = _any_match(context)
    match.play(1)
    match.cut()
    _play_on(match)
    _play_on(_any_match(context))
    return "it came back and played on"


def _repeated_prompt(context: CheckContext) -> str:
    match = _any_match(context)
    match.ask()
    match.cut()
    _play_on(match)
    return "it answered the same prompt again"


def _passes(context: CheckContext) -> str:
    seen = [
        whose
        for own, whose in ((True, "its own pass"), (False, "the opponent's pass"))
        if sum(_plays_through_a_pass(context, variant, own) for variant in context.variants)
    ]
    if not seen:
        raise SkipError("no pass came up in its matches")
    return f"it played on after {' and '.join(seen)}"


def _plays_through_a_pass(context: CheckContext, variant: str, own: bool) -> bool:
    for scenario, seat in islice(scenarios.before_a_pass(variant, own=own), _TRIES_FOR_A_PASS):
        match = _play_on(context.match(scenario, seat), _DECISIONS_AROUND_A_PASS)
        if match.acted_after_pass_of(seat if own else 1 - seat):
            return True
    return False


def _largest_prompt(context: CheckContext) -> str:
    prompts = []
    for variant in context.variants:
        if context.bot.hello.events:  # it must be able to follow them to the position
            match = context.match(scenarios.most_actions(variant))
        else:
            match = context.match(scenarios.middle(variant))
            match.set_up_busiest()
        prompts += _play_on(match, 1).prompts
    largest = max(prompts, key=lambda prompt: prompt.action_count)
    return f"{largest.action_count:,} actions in {largest.ByteSize():,} bytes"


def _unknown_fields(context: CheckContext) -> str:
    context.restart(_add_unknown_fields)  # so that the welcome has them too
    for variant in context.variants:
        _play_on(context.match(scenarios.middle(variant)))
    match = _any_match(context)  # its answers show that it also read the end of a match
    if "rejection" in context.passed:
        match.reject()
    _play_on(match)
    context.stop()
    return "it ignored them"


# In protobuf's wire form: field 1000 with the number 1, and field 1001 with the text "new".
_UNKNOWN_FIELDS = b"\xc0\x3e\x01" + b"\xca\x3e\x03new"


def _add_unknown_fields(frame: play_pb2.PlayResponse) -> None:
    """Give every message fields that no bot knows, and some events an unknown kind."""
    for event in frame.events:
        event.ClearField("presence")  # the kind that a bot can miss and still follow the game
    _extend(frame)


def _extend(message: Message) -> None:
    for field, value in message.ListFields():
        if field.message_type:
            for item in value if isinstance(value, Iterable) else [value]:
                if isinstance(item, Message):  # a map gives its keys
                    _extend(item)
    message.MergeFromString(_UNKNOWN_FIELDS)


def _clock(context: CheckContext) -> str:
    context.stop()  # a match gives a new process no more time for its first answer
    try:
        return _on_the_short_clock(context)
    except SlowStartError:
        if not context.slow_starts:
            context.restart()
            context.warm_up()
            _on_the_short_clock(context)  # a bot that is always slow is told that instead
        raise


def _on_the_short_clock(context: CheckContext) -> str:
    slowest = max(
        _play_on(context.match(scenarios.middle(variant), clock=_SHORT_CLOCK)).slowest_ms
        for variant in context.variants
    )
    return f"its slowest answer at {_SHORT_CLOCK} took {slowest} ms"


def _exit(context: CheckContext) -> str:
    process = context.bot.process
    if not process.stops_within(_EXIT_SECONDS):
        raise FaultError(f"it, or a process it started, still ran {_EXIT_SECONDS} s after SIGTERM")
    if context.spec.kind is Kind.COMMAND and process.status() == ENGINE_WAS_KILLED:
        raise FaultError(
            "the engine did not exit when its stdin was closed",
            "Leave the loop that reads lines at the end of the input.",
        )
    return "it exited when told"


def _any_match(context: CheckContext) -> ScriptedMatch:
    return context.match(scenarios.middle(context.variants[0]))


def _play_on(match: ScriptedMatch, decisions: int = _DECISIONS) -> ScriptedMatch:
    match.play(decisions)
    match.finish()
    return match


_HELLO_ADVICE = (
    "A gRPC bot calls Play at BARPOINT_SERVER and sends a Hello first. "
    "A cmd: engine answers its first line with any one line, and flushes."
)
STEPS = (
    Step("hello", _hello, _HELLO_ADVICE, needs=None),
    Step(
        "prompts",
        _prompts,
        "Answer each prompt, whatever its kind, with an index below action_count or a legal "
        "action's text. `barpoint legal` lists a move's actions, and `barpoint ask` retries it.",
    ),
    Step(
        "rejection",
        _rejection,
        "A rejection does not end a match. Answer the prompt that follows it, with its new seq.",
    ),
    Step(
        "cut-stream",
        _cut_stream,
        "After UNAVAILABLE, open a new stream and say hello again. "
        "Each match is then sent again from its first event.",
    ),
    Step(
        "repeated-prompt",
        _repeated_prompt,
        "Answer a prompt each time it comes, even with a seq that you have seen: "
        "the first answer may have been lost.",
        needs="cut-stream",
    ),
    Step(
        "passes",
        _passes,
        "The seats do not always take turns: one with no legal action is passed without a prompt. "
        "Take the position from each prompt.",
    ),
    Step(
        "largest-prompt",
        _largest_prompt,
        "Allow for thousands of actions, and for frames or lines of some megabytes. "
        "If you search each action, stop when time_left_ms is nearly spent.",
    ),
    Step(
        "unknown-fields",
        _unknown_fields,
        "Skip fields, JSON keys and kinds of event that you do not know: later releases add them.",
    ),
    Step("clock", _clock, "Read time_left_ms in each prompt, and answer well within it."),
    Step("exit", _exit, "Exit on SIGTERM, and do not let any process that you start ignore it."),
)
