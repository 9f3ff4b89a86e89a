"""The keys of a tournament's or a contest's TOML file, however they are spelt."""

import difflib
import unicodedata
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.rules.variant import Variant
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.tournament.plan import PlanError
from barpoint_server.support.toml_file import TomlFile

_FLAGS = (
    *("db", "log_dir", "json", "dry_run", "cores", "cluster", "server", "token", "ca"),
    *("listen", "tls_cert", "tls_key", "insecure"),
)


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):  # Python would take it for 0 or 1
        raise ValueError
    return value


def _listed(value: object) -> object:
    """Rules in any of their forms, as a list of KEY=VALUE."""
    if isinstance(value, dict):
        switches = {key: "on" if on else "off" for key, on in value.items() if isinstance(on, bool)}
        return [f"{key}={each}" for key, each in (value | switches).items()]
    return [value] if isinstance(value, str) else value


_Whole = Annotated[int, BeforeValidator(_not_a_switch), Field(lt=2**32)]
Count = Annotated[_Whole, Field(ge=0)]
Positive = Annotated[_Whole, Field(ge=1)]


class Table(BaseModel):
    """The keys of one table. Each description ends the sentence "KEY must be ..."."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


Keys = TypeVar("Keys", bound=Table)


class GameKeys(Table):
    """What is played."""

    variant: str = Field(description='a variant in quotes, as in variant = "backgammon"')
    rules: Annotated[list[str], BeforeValidator(_listed)] = Field(
        [], description='a table, or a list of "KEY=VALUE"'
    )


class TermsKeys(Table):
    """The terms of a match."""

    points: Count | None = Field(None, description="a whole number from 0")
    clock: str | None = Field(None, description='a clock in quotes, such as "move=5s"')
    illegal_limit: Positive | None = Field(None, description="a whole number from 1")
    random_opening: Count | None = Field(None, description="a whole number from 0")
    max_decisions: Count | None = Field(None, description="a whole number from 0")


class ScheduleKeys(Table):
    """Who meets whom, how often, and with which dice."""

    format: str = Field("", description='a format in quotes, such as "swiss"')
    matches: Positive | None = Field(None, description="a whole number from 1")
    rounds: Positive | None = Field(None, description="a whole number from 1")
    paired: bool | None = Field(None, description="true or false")
    seed: str | None = Field(None, description="text or a number")
    trusted: bool = Field(False, description="true or false")
    no_show: str = Field("", description='a time in quotes, such as "5m", or "never"')
    concurrency: Count | None = Field(None, description="a whole number from 0")


class SandboxKeys(Table):
    """The limits on a bot in a sandbox."""

    memory: str = Field("", description='a size in quotes, such as "512M"')
    processes: Positive | None = Field(None, description="a whole number from 1")
    disk: str = Field("", description='a size in quotes, such as "64M"')
    output: str = Field("", description='a size in quotes, such as "4M"')
    build_time: str = Field("", description='a time in quotes, such as "2m"')
    python: str = Field("", description="an environment's folder, in quotes")


def spellings(
    file: TomlFile, model: type[Table], advise: Callable[[str], str | None], *table: str
) -> dict[str, str]:
    """Each key at the top of the file, or in one table, and how it is written there.

    `advise` says where a key belongs, if it is in the wrong table.
    """
    written: dict[str, str] = {}
    for spelling in file.tables[table[0]] if table else file.tables:
        key = usual(spelling)
        if key not in model.model_fields:
            raise file.error(advise(key) or _unknown_key(spelling, model), *table, spelling)
        if written.setdefault(key, spelling) != spelling:
            raise file.error(f"{key} is given twice", *table, spelling)
    return written


def usual(spelling: str) -> str:
    key = "_".join(spelling.lower().replace("-", " ").split())
    return "rules" if key == "rule" else key


def checked(model: type[Keys], values: dict[str, Any]) -> Keys:
    """Raises PlanError."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        if fault["type"] == "less_than":
            raise PlanError(key, f"{key} is far too large") from None
        verb = "must be" if key in values else "is missing: give"
        raise PlanError(key, f"{key} {verb} {model.model_fields[key].description}") from None


def variant_of(keys: GameKeys) -> Variant:
    """Raises PlanError."""
    rules: dict[str, str] = {}
    for text in keys.rules:
        spelling, equals, value = text.partition("=")
        if not equals:
            raise PlanError("rules", f"cannot read the rule {quoted(text)}: write it as KEY=VALUE")
        if (key := usual(spelling)) in type(keys).model_fields:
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


def composed(name: str) -> str:
    """A name as it would be typed, however an editor saved its accents and spaces."""
    return unicodedata.normalize("NFC", name.replace("\u00a0", " ").strip())


def _unknown_key(spelling: str, model: type[Table]) -> str:
    key, choices = usual(spelling), model.model_fields
    if key in _FLAGS:
        return f"{key} is not a key: give --{key.replace('_', '-')} on the command line"
    if key == "clocks" and "clock_for" in choices:
        return "unknown key 'clocks': did you mean clock, or clock_for for each bot's own?"
    if close := difflib.get_close_matches(key, choices, n=1):
        return f"unknown key {quoted(spelling)}: did you mean {close[0]}?"
    return f"unknown key {quoted(spelling)}: choose from {', '.join(choices)}"
