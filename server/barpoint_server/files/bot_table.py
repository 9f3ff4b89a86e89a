"""A table of bots in a TOML file, with lines like NAME = "SPEC"."""

from collections.abc import Callable, Collection
from dataclasses import replace

from barpoint_client.specs import BotSpec, Kind, read_spec
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.rules.variant import Variant
from barpoint_server.files.toml_keys import composed, usual
from barpoint_server.support.toml_file import TomlFile

_FREE_TEXT = ("name", "seed")


def read_bot_table(
    file: TomlFile,
    table: str,
    variant: Variant,
    keys: Collection[str],
    read: Callable[[str], BotSpec] = read_spec,
) -> list[BotSpec]:
    """Its bots in order. `keys` are those that belong at the top of the file."""
    refuse_settings_among_bots(file, table, keys)
    specs: dict[str, BotSpec] = {}
    for written, value in file.tables[table].items():
        try:
            spec = _spec(composed(written), value, read)
            spec.check_variant(variant.name)
            if specs.setdefault(limits.folded(spec.name), spec) is not spec:
                raise InputError(f"two bots are named {quoted(spec.name)}")
        except InputError as error:
            raise file.error(str(error), table, written) from None
    return list(specs.values())


def refuse_settings_among_bots(file: TomlFile, table: str, keys: Collection[str]) -> None:
    """TOML puts every line below a [table] in that table, which is easy to forget."""
    bots, name = file.tables[table], usual(table)
    for written, value in bots.items() if isinstance(bots, dict) else ():
        key = usual(written)
        if key in _FREE_TEXT or (key in keys and not _is_spec(value)):
            cause = f"{key} is among the {name}: move it above [{name}], or rename that bot"
            raise file.error(cause, table, written)


def _is_spec(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(read_spec(value))
    except InputError:
        return False


def _spec(name: str, value: object, read: Callable[[str], BotSpec]) -> BotSpec:
    limits.check_name(name)
    if isinstance(value, dict) and "clock" in value:
        raise InputError('write each bot as NAME = "SPEC", and its own clock under [clock_for]')
    if isinstance(value, dict):
        raise InputError('write each bot as NAME = "SPEC", with quotes round a name that has a dot')
    if not isinstance(value, str):
        raise InputError(f'{quoted(name)} must be a bot in quotes, such as "remote" or "greedy"')
    if any(character in value for character in "\0\b\f\r"):
        raise InputError("a backslash needs single quotes around its text")
    spec = read(value)
    if spec.kind is Kind.HUMAN:
        raise InputError("a human cannot be started in a tournament: enter them as remote")
    return replace(spec, name=name, named=True)
