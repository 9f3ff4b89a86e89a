"""A tournament's TOML file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, StrictStr

from barpoint.v1.tournament_pb2 import Entrant, Limits, TournamentPlan
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.match.clock import read_clock
from barpoint_referee.rules.variant import Variant
from barpoint_referee.tournament.plan import Plan, PlanError, read_plan, under, usual_opening
from barpoint_referee.tournament.sandbox_limits import LimitError, read_limits
from barpoint_server.bots.builds import entrant_of
from barpoint_server.files.book import read_book
from barpoint_server.files.bot_table import read_bot_table, refuse_settings_among_bots
from barpoint_server.files.hand_ins import read_hand_ins
from barpoint_server.files.judges import judge_of_luck
from barpoint_server.files.time_odds import named_clocks, set_clocks
from barpoint_server.files.toml_keys import (
    GameKeys,
    SandboxKeys,
    ScheduleKeys,
    TermsKeys,
    checked,
    composed,
    spellings,
    usual,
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
    openings: str | None = Field(None, min_length=1, description="a file's name in quotes")
    shuffle_openings: bool = Field(False, description="true or false")
    same_dice: bool = Field(False, description="true or false")
    clock_for: dict[str, Any] | list[str] | str = Field(
        {}, description='a table, with lines like weak = "move=5s"'
    )
    luck: bool = Field(False, description="true or false")
    judge: str | None = Field(None, description='a bot in quotes, such as "gnubg:0"')
    sandbox: bool = Field(False, description="true or false")
    limits: dict[str, Any] = Field({}, description='a table, with lines like memory = "512M"')
    on_failure: str = Field("", description='"stop" or "forfeit"')


_READ_APART = {
    "name",
    "variant",
    "rules",
    "bots",
    "limits",
    "luck",
    "judge",
    "openings",
    "clock_for",
}


class Overrides(NamedTuple):
    """The flags that go before the file's keys. A fault in one is not put down to the file."""

    sandbox: bool = False
    memory: str | None = None
    luck: bool = False
    judge: str | None = None
    openings: str | None = None
    shuffle_openings: bool = False
    clock_for: Sequence[str] = ()


_NO_FLAGS = Overrides()


def read_tournament_file(
    path: str, notify: Callable[[str], None] = lambda _: None, flags: Overrides = _NO_FLAGS
) -> tuple[Plan, list[BotSpec]]:
    """The plan, and its bots in order. Raises InputError with the line and the cause."""
    file = TomlFile(path)
    written = spellings(file, _Keys, _misplaced)
    try:
        keys = checked(_Keys, {key: file.tables[spelling] for key, spelling in written.items()})
        keys.sandbox |= flags.sandbox
        keys.shuffle_openings |= flags.shuffle_openings
        variant = variant_of(keys)
        if isinstance(keys.bots, str):
            specs = _hand_ins(keys.bots, notify)
        else:
            specs = read_bot_table(file, written["bots"], variant, _Keys.model_fields)
        book_path = keys.openings if flags.openings is None else flags.openings
        book = [] if book_path is None else read_book(book_path, variant, notify)
        message = _message(keys, variant, specs, Path(path).stem, book)
        if keys.clock:  # so that its fault is not put down to a line of clock_for
            under("clock", read_clock, keys.clock)
        if keys.clock_for:
            _set_clocks(message, file, written["clock_for"], keys.clock_for)
        set_clocks(message, named_clocks(flags.clock_for))
        if judge := _judge(keys, flags, variant):
            message.judge.CopyFrom(judge)
        if keys.limits:
            message.limits.CopyFrom(_limits(file, written["limits"]))
        if flags.memory is not None:
            _set_memory(message, flags.memory)
        return read_plan(message), specs
    except PlanError as error:
        if error.key == "name" and "name" not in written:
            raise file.error(f"{error}: give the key name, since the file's will not do") from None
        if error.key == "variant" and "variant" not in written and "bots" in written:
            refuse_settings_among_bots(file, written["bots"], _Keys.model_fields)
        raise file.error(str(error), written.get(error.key, error.key)) from None


def _judge(keys: _Keys, flags: Overrides, variant: Variant) -> Entrant | None:
    luck = keys.luck or flags.luck
    if flags.judge is None:
        return under("judge", judge_of_luck, luck, keys.judge, variant.name)
    return judge_of_luck(luck, flags.judge, variant.name)


def _set_clocks(
    message: TournamentPlan, file: TomlFile, table: str, given: dict[str, Any] | list[str] | str
) -> None:
    if not isinstance(given, dict):  # as the flag has them
        clocks = under("clock_for", named_clocks, [given] if isinstance(given, str) else given)
        under("clock_for", set_clocks, message, clocks)
        return
    bots = {bot.name for bot in message.bots}
    for name, clock in given.items():
        try:
            if usual(name) in _Keys.model_fields and name not in bots:
                raise InputError(f"{usual(name)} is among the clocks: move it above [{table}]")
            if not isinstance(clock, str):
                raise InputError(
                    'write each as NAME = "CLOCK", with quotes round a name with a dot'
                )
            set_clocks(message, [(name, clock)])
        except InputError as error:
            raise file.error(str(error), table, name) from None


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
    read_limits(Limits(memory=memory))
    message.limits.memory = memory


def _hand_ins(folder: str, notify: Callable[[str], None]) -> list[BotSpec]:
    try:
        return read_hand_ins(folder, notify)
    except InputError as error:
        raise PlanError("bots", str(error)) from None


def _message(
    keys: _Keys, variant: Variant, specs: list[BotSpec], stem: str, book: list[str]
) -> TournamentPlan:
    if keys.sprt and keys.paired is False:
        raise PlanError("paired", "an SPRT needs paired matches: leave out paired, or sprt")
    odd = (keys.matches or 0) % 2
    any_remote = any(spec.kind is Kind.REMOTE for spec in specs)
    defaults: dict[str, Any] = {
        "paired": not (variant.has_dice or odd),
        "random_opening": 0 if book else usual_opening(variant, paired=True),  # unpaired too
        "concurrency": 0 if any_remote else 1,
    }
    return TournamentPlan(
        name=composed(keys.name or stem),
        variant=variant.name,
        rules=variant.rules,
        bots=[entrant_of(spec, keys.sandbox) for spec in specs],
        openings=book,
        **defaults | keys.model_dump(exclude=_READ_APART, exclude_none=True),
    )
