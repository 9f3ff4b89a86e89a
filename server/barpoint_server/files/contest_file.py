"""A contest's TOML file. A path in it is taken from the file's own folder."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from barpoint.v1 import contest_pb2
from barpoint.v1.tournament_pb2 import Entrant, Limits, TournamentPlan
from barpoint_client.specs import BUILT_IN_NAMES, BotSpec, Kind, is_built_in, read_spec
from barpoint_referee.contest.plan import (
    CLOSED,
    ENTRIES,
    SIGN_UPS,
    UPLOAD,
    check_final,
    read_contest,
)
from barpoint_referee.contest.state import timestamp
from barpoint_referee.errors import InputError, quoted, unknown
from barpoint_referee.limits import folded
from barpoint_referee.rules.variant import Variant
from barpoint_referee.tournament.plan import MOST_MATCHES, PlanError, under, usual_opening
from barpoint_referee.tournament.sandbox_limits import LimitError, read_limits, read_size
from barpoint_server.bots.builds import entrant_of
from barpoint_server.contest.setup import ContestFile, edit_marks
from barpoint_server.files.bot_table import read_bot_table, refuse_settings_among_bots
from barpoint_server.files.toml_keys import (
    Count,
    GameKeys,
    Keys,
    Positive,
    SandboxKeys,
    ScheduleKeys,
    Table,
    TermsKeys,
    checked,
    composed,
    spellings,
    variant_of,
)
from barpoint_server.support.dates import read_time
from barpoint_server.support.text_files import read_text
from barpoint_server.support.toml_file import LARGEST_BYTES, TomlFile

_FINAL_MATCHES = 20
_LARGEST_UPLOAD = 200 * 2**20

_Word = Annotated[str, AfterValidator(str.lower)]


class _Limits(SandboxKeys):
    uploads_per_day: Count = Field(50, description="a whole number from 0")
    challenges_per_day: Count = Field(50, description="a whole number from 0")
    upload_size: str = Field("20M", description='a size in quotes, such as "20M"')
    teams: Positive = Field(500, description="a whole number from 1")


class _Marks(Table):
    matches: Count = Field(200, le=MOST_MATCHES, description=f"from 0 to {MOST_MATCHES:,}")


class _Final(ScheduleKeys, TermsKeys):
    top: Positive | None = Field(None, description="a whole number from 2")


class _Keys(TermsKeys, GameKeys):
    name: str = Field(min_length=1, description='a name in quotes, as in name = "AI 101"')
    about: str = Field("", description='a file in quotes, such as "about.md"')
    entry: _Word = Field(UPLOAD, description='"upload" or "connect"')
    sign_up: _Word = Field(CLOSED, description='"closed", "open" or "code"')
    code: str = Field("", description="text in quotes")
    deadline: Any = None
    analysis: bool = Field(False, description="true or false")
    baselines: dict[str, Any] = Field({}, description='a table, with lines like novice = "random"')
    limits: dict[str, Any] = Field({}, description='a table, with lines like memory = "512M"')
    marks: dict[str, Any] = Field({}, description="a table, with the line matches = 200")
    final: dict[str, Any] = Field({}, description='a table, with lines like format = "swiss"')


_TABLES: dict[str, type[Table]] = {"limits": _Limits, "final": _Final, "marks": _Marks}


def read_contest_file(path: str) -> ContestFile:
    """Raises InputError with the line and the cause."""
    marks = edit_marks([Path(path).expanduser()])
    reader = _Reader(path)
    try:
        contest = reader.read()
    except PlanError as error:
        raise reader.error(error) from None
    return contest._replace(marks=marks | contest.marks)


class _Reader:
    """One reading of one file. A PlanError's key is `TABLE.KEY` for a key in a table."""

    def __init__(self, path: str) -> None:
        self._file = TomlFile(path)
        self._folder = Path(path).expanduser().absolute().parent
        self._written = {"": spellings(self._file, _Keys, _misplaced)}  # by table

    def error(self, error: PlanError) -> InputError:
        table, _, key = error.key.rpartition(".")
        top = self._written[""]
        if not table and key not in top and "baselines" in top:
            refuse_settings_among_bots(self._file, top["baselines"], _Keys.model_fields)
        place = [top.get(table, table)] if table else []
        return self._file.error(str(error), *place, self._written.get(table, {}).get(key, key))

    def read(self) -> ContestFile:
        limits, marks = self._table("limits", _Limits), self._table("marks", _Marks)
        final = self._table("final", _Final)
        keys = checked(_Keys, {k: self._file.tables[w] for k, w in self._written[""].items()})
        for key, word, choices in (
            ("entry", keys.entry, ENTRIES),
            ("sign_up", keys.sign_up, SIGN_UPS),
        ):
            if word not in choices:
                raise PlanError(key, str(unknown(key, word, choices)))
        variant, about = variant_of(keys), self._folder / Path(keys.about).expanduser()
        edits = edit_marks([about] if keys.about else [])
        specs, entrants = self._baselines(keys, variant)
        terms = self._terms(keys, variant, limits)
        message = contest_pb2.ContestPlan(
            name=composed(keys.name),
            about=_read_about(about) if keys.about else "",
            entry=keys.entry,
            sign_up=keys.sign_up,
            code=keys.code,
            analysis=keys.analysis,
            deadline=None if keys.deadline is None else timestamp(_deadline_ms(keys.deadline)),
            ladder=TournamentPlan(bots=entrants, **terms),
            final=_final(final, terms, variant),
            top=final.top or 0,
            marks_matches=marks.matches,
            uploads_per_day=limits.uploads_per_day,
            challenges_per_day=limits.challenges_per_day,
            upload_bytes=under("limits.upload_size", _upload_bytes, limits.upload_size),
            most_teams=limits.teams,
        )
        plan = read_contest(message)
        check_final(message)
        return ContestFile(plan, specs, edits)

    def _table(self, name: str, model: type[Keys]) -> Keys:
        spelling = self._written[""].get(name)
        if not (spelling and isinstance(values := self._file.tables[spelling], dict)):
            return checked(model, {})  # the check of the top's keys refuses what is no table
        written = self._written[name] = spellings(self._file, model, _misplaced, spelling)
        try:
            return checked(model, {key: values[each] for key, each in written.items()})
        except PlanError as error:
            raise PlanError(f"{name}.{error.key}", str(error)) from None

    def _terms(self, keys: _Keys, variant: Variant, limits: _Limits) -> dict[str, Any]:
        """The fields that the ladder's plan and the final's have in common."""
        given = limits.model_dump(include=set(SandboxKeys.model_fields), exclude_unset=True)
        if given and keys.entry != UPLOAD:
            key = next(iter(given))
            raise PlanError(
                f"limits.{key}", f"{key} holds only for uploads, which run in a sandbox"
            )
        if limits.python:
            given["python"] = str(self._folder / Path(limits.python).expanduser())
        try:
            read_limits(Limits(**given))
        except LimitError as error:
            raise PlanError(f"limits.{error.key}", str(error)) from None
        return {
            "variant": variant.name,
            "rules": variant.rules,
            "random_opening": usual_opening(variant, paired=True),  # or games would repeat
            "sandbox": keys.entry == UPLOAD,
            "limits": Limits(**given) if given else None,
            **keys.model_dump(include=set(TermsKeys.model_fields), exclude_none=True),
        }

    def _baselines(self, keys: _Keys, variant: Variant) -> tuple[list[BotSpec], list[Entrant]]:
        """Each to be started, and as the plan has it: without the path of this folder."""
        if not keys.baselines:
            spec = read_spec(Kind.RANDOM.value)
            return [spec], [spec.entrant]
        table = self._written[""]["baselines"]
        specs = read_bot_table(self._file, table, variant, _Keys.model_fields, self._read_baseline)
        entrants = [entrant_of(spec, keys.entry == UPLOAD) for spec in specs]
        for spec, entrant, (name, text) in zip(
            specs, entrants, keys.baselines.items(), strict=True
        ):
            if folded(spec.name) in BUILT_IN_NAMES and spec.text != spec.name:
                cause = f"{quoted(name)} is the name of a built-in bot: choose another"
                raise self._file.error(cause, table, name)
            if spec.kind in (Kind.FILE, Kind.FOLDER):
                entrant.spec = text.strip()
        return specs, entrants

    def _read_baseline(self, text: str) -> BotSpec:
        if text.strip().lower() in (Kind.REMOTE.value, Kind.HUMAN.value):
            raise InputError("a baseline must be a bot that Barpoint can start")
        if text.strip() and not is_built_in(text):
            with contextlib.suppress(InputError):  # it is no path, or none from this folder
                spec = read_spec(f"{self._folder}/{text.strip()}")
                if spec.path != self._folder:
                    return spec
        spec = read_spec(text)
        return replace(spec, path=spec.path.absolute())


def _misplaced(key: str) -> str | None:
    if key in _Keys.model_fields:
        return f"{key} does not belong in a table: move it above the first [table]"
    if tables := [f"[{name}]" for name, model in _TABLES.items() if key in model.model_fields]:
        return f"{key} belongs under {' or '.join(tables)}"
    if key in ("bots", "sandbox", "on_failure", "sprt", "metric", "luck", "judge"):
        return f"a contest has no {key}: that is a tournament's key"
    return None


def _final(keys: _Final, terms: dict[str, Any], variant: Variant) -> TournamentPlan:
    """It has the ladder's terms unless it gives its own, and a tournament's defaults."""
    matches = keys.matches or _FINAL_MATCHES
    defaults: dict[str, Any] = {
        "matches": matches,
        "paired": not (variant.has_dice or matches % 2),
        "concurrency": 1 if terms["sandbox"] else 0,
    }
    return TournamentPlan(**terms | defaults | keys.model_dump(exclude={"top"}, exclude_none=True))


def _deadline_ms(value: object) -> int:
    return under("deadline", read_time, str(value), "the deadline")


def _upload_bytes(text: str) -> int:
    if (size := read_size(text, "upload_size")) > _LARGEST_UPLOAD:
        raise InputError(f"upload_size may be {_LARGEST_UPLOAD >> 20}M at most")
    return size


def _read_about(path: Path) -> str:
    try:
        return "\n".join(read_text(str(path), LARGEST_BYTES).splitlines()).strip()
    except ValueError as error:  # which a NUL in the path gives too
        raise PlanError("about", str(error)) from None
