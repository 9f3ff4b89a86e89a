"""Running every step against one bot."""

from collections.abc import Generator, Sequence
from enum import StrEnum
from typing import NamedTuple

from barpoint_client.engines.command import SURPLUS_HINT
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.match.clock import Clock
from barpoint_server.check.bot_under_test import FaultError, SkipError, SlowStartError
from barpoint_server.check.steps import STEPS, CheckContext, Step
from barpoint_server.live.warm_ups import SLOW_START_ADVICE

_REFUSED = {
    Kind.REMOTE: "check starts the bot itself, so it cannot take remote: write grpc:COMMAND",
    Kind.HUMAN: "check tests programs, so it cannot take human",
}
_SURPLUS_ADVICE = f"A surplus line would answer the next prompt: {SURPLUS_HINT}."


class Status(StrEnum):
    """What came of a step."""

    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class Finding(NamedTuple):
    """How one step went."""

    name: str
    status: Status
    detail: str
    advice: str = ""
    output: Sequence[str] = ()  # the end of the bot's, after a failure


def check_bot(spec: BotSpec, variant: str | None, clock: Clock) -> Generator[Finding, None, None]:
    """Each step's finding, as soon as it is known."""
    if refusal := _REFUSED.get(spec.kind):
        raise InputError(refusal)
    if variant:
        spec.check_variant(variant)
    context = CheckContext(spec, variant, clock)
    try:
        for step in STEPS:
            yield _run(step, context)
    finally:
        context.stop()


def _run(step: Step, context: CheckContext) -> Finding:
    if step.needs and step.needs not in context.passed:
        return Finding(step.name, Status.SKIPPED, f"it needs {step.needs} to pass")
    try:
        detail = step.run(context)
    except SkipError as reason:
        return Finding(step.name, Status.SKIPPED, str(reason))
    except FaultError as fault:
        output = context.stop()  # so that the next step has a fresh bot
        detail, advice = str(fault), fault.advice or step.advice
        if isinstance(fault, SlowStartError):
            context.slow_starts += 1
            detail += ", and its process had yet to make a move"
            advice += f" {SLOW_START_ADVICE}"
        if cause := _surplus_line_in([detail, *output]):
            detail, advice = cause, _SURPLUS_ADVICE
        elif "cannot read" in detail and any(line.endswith(SURPLUS_HINT) for line in output):
            advice = f"If that line was no answer: {SURPLUS_HINT}."
        return Finding(step.name, Status.FAILED, detail, advice, output)
    context.passed.add(step.name)
    return Finding(step.name, Status.PASSED, detail)


def _surplus_line_in(messages: Sequence[str]) -> str | None:
    """What a bridge said of one. If that was as its engine started, it is only in the output."""
    ending = f": {SURPLUS_HINT}"
    return next((text.removesuffix(ending) for text in messages if text.endswith(ending)), None)
