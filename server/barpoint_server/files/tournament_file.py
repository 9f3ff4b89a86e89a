"""A tournament's TOML file."""

import difflib
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictStr, ValidationError

from barpoint.v1.tournament_pb2 import Limits, TournamentPlan
from barpoint_client.specs import BotSpec, Kind, read_spec
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.rules.variant import Variant
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.tournament.plan import Plan, PlanError, read_plan, usual_opening
from barpoint_referee.tournament.sandbox_limits import LimitError, read_limits
from barpoint_server.bots.builds import entrant_of
from barpoint_server.files.hand_ins import read_hand_ins
from barpoint_server.support.toml_file import TomlFile

_FLAGS = (
    *("db", "log_dir", "json", "dry_run", "cores", "cluster", "server", "token", "ca"),
    *("listen", "tls_cert", "tls_key", "insecure"),
)
_FREE_TEXT = ("name", "seed")


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):  # Python would take it for 0 or 1
        raise ValueError
    return value


def _joined(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list) else value


def _listed(value: object) -> object:
    """Rules in any of their forms, as a list of KEY=VALUE."""
    if isinstance(value, dict):
        switches = {key: "on" if on else "off" for key, on in value.items() if isinstance(on, bool)}
        return [f"{key}={each}" for key, each in (value | switches).items()]
    return [value] if isinstance(value, str) else value


_Whole = Annotated[int, BeforeValidator(_not_a_switch), Field(lt=2**32)]
_Count = Annotated[_Whole, Field(ge=0)]
_Positive = Annotated[_Whole, Field(ge=1)]


class _Table(BaseModel):
    """The keys of one table. Each description ends the sentence "KEY must be ..."."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


Table = TypeVar("Table", bound=_Table)


class _Limits(_Table):
    memory: str = Field("", description='a size in quotes, such as "512M"')
    processes: _Positive | None = Field(None, description="a whole number from 1")
    disk: str = Field("", description='a size in quotes, such as "64M"')
    output: str = Field("", description='a size in quotes, such as "4M"')
    build_time: str = Field("", description='a time in quotes, such as "2m"')
    python: str = Field("", description="an environment's folder, in quotes")


class _Keys(_Table):
    name: str | None = Field(None, min_length=1, description="a name in quotes")
    variant: str = Field(description='a variant in quotes, as in variant = "backgammon"')
    rules: Annotated[list[str], BeforeValidator(_listed)] = Field(
        [], description='a table, or a list of "KEY=VALUE"'
    )
    format: str = Field("", description='a format in quotes, such as "swiss"')
    bots: dict[str, Any] | Annotated[StrictStr, Field(min_length=1)] = Field(
        description='a [bots] table, with lines like team-a = "remote", or a folder in quotes'
    )
    matches: _Positive | None = Field(None, description="a whole number from 1")
    rounds: _Positive | None = Field(None, description="a whole number from 1")
    points: _Count = Field(0, description="a whole number from 0")
    clock: str = Field("", description='a clock in quotes, such as "move=5s"')
    illegal_limit: _Positive | None = Field(None, description="a whole number from 1")
    random_opening: _Count | None = Field(None, description="a whole number from 0")
    max_decisions: _Count | None = Field(None, description="a whole number from 0")
    paired: bool | None = Field(None, description="true or false")
    seed: str | None = Field(None, description="text or a number")
    trusted: bool = Field(False, description="true or false")
    no_show: str = Field("", description='a time in quotes, such as "5m", or "never"')
    concurrency: _Count | None = Field(None, description="a whole number from 0")
    sprt: Annotated[str, BeforeValidator(_joined)] = Field(
        "", description='two numbers, as in "0,10" or [0, 10]'
    )
    metric: str = Field("", description='"wins" or "points"')
    sandbox: bool = Field(False, description="true or false")
    limits: dict[str, Any] = Field({}, description='a table, with lines like memory = "512M"')
    on_failure: str = Field("", description='"stop" or "forfeit"')


def read_tournament_file(
    path: str,
    notify: Callable[[str], None] = lambda _: None,
    *,
    sandbox: bool = False,
    memory: str | None = None,
) -> tuple[Plan, list[BotSpec]]:
    """The plan, and its bots in order. Raises InputError with the line and the cause.

    `sandbox` and `memory` are the flags, which go before the file's keys.
    """
    file = TomlFile(path)
    written = _spellings(file, _Keys)
    try:
        keys = _checked(_Keys, {key: file.tables[spelling] for key, spelling in written.items()})
        keys.sandbox |= sandbox
        variant = _variant(keys)
        if isinstance(keys.bots, str):
            specs = _hand_ins(keys.bots, notify)
        else:
            specs = _specs(file, written["bots"], variant)
        message = _message(keys, variant, specs, Path(path).stem)
        if keys.limits:
            message.limits.CopyFrom(_limits(file, written["limits"]))
        if memory is not None:
            _set_memory(message, memory)
        return read_plan(message), specs
    except PlanError as error:
        if error.key == "name" and "name" not in written:
            raise file.error(f"{error}: give the key name, since the file's will not do") from None
        if error.key == "variant" and "variant" not in written and "bots" in written:
            _refuse_settings_among_bots(file, written["bots"])
        raise file.error(str(error), written.get(error.key, error.key)) from None


def _spellings(file: TomlFile, model: type[_Table], *table: str) -> dict[str, str]:
    """Each key at the top of the file, or in one table, and how it is written there."""
    written: dict[str, str] = {}
    for spelling in file.tables[table[0]] if table else file.tables:
        key = _usual(spelling)
        if key not in model.model_fields:
            raise file.error(_unknown_key(spelling, model.model_fields), *table, spelling)
        if written.setdefault(key, spelling) != spelling:
            raise file.error(f"{key} is given twice", *table, spelling)
    return written


def _usual(spelling: str) -> str:
    key = "_".join(spelling.lower().replace("-", " ").split())
    return "rules" if key == "rule" else key


def _unknown_key(spelling: str, choices: Collection[str]) -> str:
    key = _usual(spelling)
    if key in _FLAGS:
        return f"{key} is not a key: give --{key.replace('_', '-')} on the command line"
    if key in _Limits.model_fields:
        return f"{key} is a limit: move it to a [limits] table"
    if key in _Keys.model_fields:
        return f"{key} is not a limit: move it above the first [table]"
    if close := difflib.get_close_matches(key, choices, n=1):
        return f"unknown key {quoted(spelling)}: did you mean {close[0]}?"
    return f"unknown key {quoted(spelling)}: choose from {', '.join(choices)}"


def _checked(model: type[Table], values: dict[str, Any]) -> Table:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        if fault["type"] == "less_than":
            raise PlanError(key, f"{key} is far too large") from None
        verb = "must be" if key in values else "is missing: give"
        raise PlanError(key, f"{key} {verb} {model.model_fields[key].description}") from None


def _limits(file: TomlFile, table: str) -> Limits:
    written = _spellings(file, _Limits, table)
    try:
        keys = _checked(_Limits, {key: file.tables[table][each] for key, each in written.items()})
        read_limits(message := Limits(**keys.model_dump()))  # checks them
    except (PlanError, LimitError) as error:
        raise file.error(str(error), table, written[error.key]) from None
    return message


def _set_memory(message: TournamentPlan, memory: str) -> None:
    if not message.sandbox:
        raise InputError("--memory holds only in a sandbox: add --sandbox")
    read_limits(Limits(memory=memory))  # so that its fault is not put down to the file
    message.limits.memory = memory


def _variant(keys: _Keys) -> Variant:
    rules: dict[str, str] = {}
    for text in keys.rules:
        spelling, equals, value = text.partition("=")
        if not equals:
            raise PlanError("rules", f"cannot read the rule {quoted(text)}: write it as KEY=VALUE")
        if (key := _usual(spelling)) in _Keys.model_fields:
            raise PlanError("rules", f"{key} is not a rule: move it above the first [table]")
        if key in rules:
            raise PlanError("rules", f"the rule {quoted(key)} is given twice")
        rules[key] = value
    at_fault = "variant"
    try:
        make_variant(keys.variant)
        at_fault = "rules"
        return make_variant(keys.variant, rules)
    except InputError as error:
        raise PlanError(at_fault, str(error)) from None


def _hand_ins(folder: str, notify: Callable[[str], None]) -> list[BotSpec]:
    try:
        return read_hand_ins(folder, notify)
    except InputError as error:
        raise PlanError("bots", str(error)) from None


def _specs(file: TomlFile, table: str, variant: Variant) -> list[BotSpec]:
    _refuse_settings_among_bots(file, table)
    specs: dict[str, BotSpec] = {}
    for written, value in file.tables[table].items():
        try:
            spec = _spec(_composed(written), value)
            spec.check_variant(variant.name)
            if specs.setdefault(limits.folded(spec.name), spec) is not spec:
                raise InputError(f"two bots are named {quoted(spec.name)}")
        except InputError as error:
            raise file.error(str(error), table, written) from None
    return list(specs.values())


def _refuse_settings_among_bots(file: TomlFile, table: str) -> None:
    """TOML puts every line below [bots] in that table, which is easy to forget."""
    bots = file.tables[table]
    for written, value in bots.items() if isinstance(bots, dict) else ():
        key = _usual(written)
        if key in _FREE_TEXT or (key in _Keys.model_fields and not _is_spec(value)):
            cause = f"{key} is among the bots: move it above [bots], or rename that bot"
            raise file.error(cause, table, written)


def _is_spec(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(read_spec(value))
    except InputError:
        return False


def _spec(name: str, value: object) -> BotSpec:
    limits.check_name(name)
    if isinstance(value, dict):
        raise InputError('write each bot as NAME = "SPEC", with quotes round a name that has a dot')
    if not isinstance(value, str):
        raise InputError(f'{quoted(name)} must be a bot in quotes, such as "remote" or "greedy"')
    if any(character in value for character in "\0\b\f\r"):
        raise InputError("a backslash needs single quotes around its text")
    spec = read_spec(value)
    if spec.kind is Kind.HUMAN:
        raise InputError("a human cannot be started in a tournament: enter them as remote")
    return replace(spec, name=name, named=True)


def _composed(name: str) -> str:
    """A name as it would be typed, however an editor saved its accents and spaces."""
    return unicodedata.normalize("NFC", name.replace("\u00a0", " ").strip())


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
        name=_composed(keys.name or stem),
        variant=variant.name,
        rules=variant.rules,
        bots=[entrant_of(spec, keys.sandbox) for spec in specs],
        **defaults
        | keys.model_dump(
            exclude={"name", "variant", "rules", "bots", "limits"}, exclude_none=True
        ),
    )
