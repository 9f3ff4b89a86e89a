"""A tournament's TOML file."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictStr

from barpoint.v1.tournament_pb2 import Limits, TournamentPlan
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.rules.variant import Variant
from barpoint_referee.tournament.plan import Plan, PlanError, read_plan, under, usual_opening
from barpoint_referee.tournament.sandbox_limits import LimitError, read_limits
from barpoint_server.bots.builds import entrant_of
from barpoint_server.files.bot_table import read_bot_table, refuse_settings_among_bots
from barpoint_server.files.hand_ins import read_hand_ins
from barpoint_server.files.judges import judge_of_luck
from barpoint_server.files.toml_keys import (
    GameKeys,
    SandboxKeys,
    ScheduleKeys,
    TermsKeys,
    checked,
    composed,
    spellings,
    variant_of,
)
from barpoint_server.support.toml_file import TomlFile


def _joined(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list) else value


class _Keys(ScheduleKeys, TermsKeys, GameKeys):
    name: str | None = Field(None, min_length=1, description="a name in quotes")
    bots: dict[str, Any] | Annotated[StrictStr, Field(min_length=1)] = Field(
        description='a [bots] table, with lines like team-a = "remote", or a folder in quotes'
    )
    sprt: Annotated[str, BeforeValidator(_joined)] = Field(
        "", description='two numbers, as in "0,10" or [0, 10]'
    )
    metric: str = Field("", description='"wins" or "points"')
    luck: bool = Field(False, description="true or false")
    judge: str | None = Field(None, description='a bot in quotes, such as "gnubg:0"')
    sandbox: bool = Field(False, description="true or false")
    limits: dict[str, Any] = Field({}, description='a table, with lines like memory = "512M"')
    on_failure: str = Field("", description='"stop" or "forfeit"')


def read_tournament_file(
    path: str,
    notify: Callable[[str], None] = lambda _: None,
    *,
    sandbox: bool = False,
    memory: str | None = None,
    luck: bool = False,
    judge: str | None = None,
) -> tuple[Plan, list[BotSpec]]:
    """The plan, and its bots in order. Raises InputError with the line and the cause.

    The last four are the flags, which go before the file's keys.
    """
    file = TomlFile(path)
    written = spellings(file, _Keys, _misplaced)
    try:
        keys = checked(_Keys, {key: file.tables[spelling] for key, spelling in written.items()})
        keys.sandbox |= sandbox
        variant = variant_of(keys)
        if isinstance(keys.bots, str):
            specs = _hand_ins(keys.bots, notify)
        else:
            specs = read_bot_table(file, written["bots"], variant, _Keys.model_fields)
        message = _message(keys, variant, specs, Path(path).stem)
        if judge is None:
            entrant = under("judge", judge_of_luck, keys.luck or luck, keys.judge, variant.name)
        else:  # so that its fault is not put down to the file
            entrant = judge_of_luck(keys.luck or luck, judge, variant.name)
        if entrant:
            message.judge.CopyFrom(entrant)
        if keys.limits:
            message.limits.CopyFrom(_limits(file, written["limits"]))
        if memory is not None:
            _set_memory(message, memory)
        return read_plan(message), specs
    except PlanError as error:
        if error.key == "name" and "name" not in written:
            raise file.error(f"{error}: give the key name, since the file's will not do") from None
        if error.key == "variant" and "variant" not in written and "bots" in written:
            refuse_settings_among_bots(file, written["bots"], _Keys.model_fields)
        raise file.error(str(error), written.get(error.key, error.key)) from None


def _misplaced(key: str) -> str | None:
    if key in SandboxKeys.model_fields:
        return f"{key} is a limit: move it to a [limits] table"
    if key in _Keys.model_fields:
        return f"{key} is not a limit: move it above the first [table]"
    return None


def _limits(file: TomlFile, table: str) -> Limits:
    written = spellings(file, SandboxKeys, _misplaced, table)
    try:
        keys = checked(SandboxKeys, {k: file.tables[table][each] for k, each in written.items()})
        read_limits(message := Limits(**keys.model_dump()))  # checks them
    except (PlanError, LimitError) as error:
        raise file.error(str(error), table, written[error.key]) from None
    return message


def _set_memory(message: TournamentPlan, memory: str) -> None:
    if not message.sandbox:
        raise InputError("--memory holds only in a sandbox: add --sandbox")
    read_limits(Limits(memory=memory))  # so that its fault is not put down to the file
    message.limits.memory = memory


def _hand_ins(folder: str, notify: Callable[[str], None]) -> list[BotSpec]:
    try:
        return read_hand_ins(folder, notify)
    except InputError as error:
        raise PlanError("bots", str(error)) from None


def _message(keys: _Keys, variant: Variant, specs: list[BotSpec], stem: str) -> TournamentPlan:
    if keys.sprt and keys.paired is False:
        raise PlanError("paired", "an SPRT needs paired matches: leave out paired, or sprt")
    odd = (keys.matches or 0) % 2
    any_remote = any(spec.kind is Kind.REMOTE for spec in specs)
    defaults: dict[str, Any] = {
        "paired": not (variant.has_dice or odd),
        "random_opening": usual_opening(variant, paired=True),  # unpaired, games repeat as well
        "concurrency": 0 if any_remote else 1,
    }
    return TournamentPlan(
        name=composed(keys.name or stem),
        variant=variant.name,
        rules=variant.rules,
        bots=[entrant_of(spec, keys.sandbox) for spec in specs],
        **defaults
        | keys.model_dump(
            exclude={"name", "variant", "rules", "bots", "limits", "luck", "judge"},
            exclude_none=True,
        ),
    )
