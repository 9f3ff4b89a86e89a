"""Running every step against one bot."""

from collections.abc import Generator, Sequence
from enum import StrEnum
from typing import NamedTuple

from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.clock import Clock
from barpoint_referee.errors import InputError
from barpoint_server.conformance.faults import FaultError, SkipError
from barpoint_server.conformance.steps import STEPS, Step
from barpoint_server.conformance.trial import Trial

_REFUSED = {
    Kind.REMOTE: "check starts the bot itself, so it cannot take remote: write grpc:COMMAND",
    Kind.HUMAN: "check tests programs, so it cannot take human",
}


class Status(StrEnum):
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
    trial = Trial(spec, variant, clock)
    try:
        for step in STEPS:
            yield _run(step, trial)
    finally:
        trial.stop()


def _run(step: Step, trial: Trial) -> Finding:
    if step.needs and step.needs not in trial.passed:
        return Finding(step.name, Status.SKIPPED, f"it needs {step.needs} to pass")
    try:
        detail = step.run(trial)
    except SkipError as reason:
        return Finding(step.name, Status.SKIPPED, str(reason))
    except FaultError as fault:
        output = trial.stop()  # so that the next step has a fresh bot
        return Finding(step.name, Status.FAILED, str(fault), fault.advice or step.advice, output)
    trial.passed.add(step.name)
    return Finding(step.name, Status.PASSED, detail)
