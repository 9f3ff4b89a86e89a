"""Putting a contest's file into effect: at the start, and whenever it is edited."""

import asyncio
import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from barpoint.v1 import contest_pb2
from barpoint_client.specs import BotSpec, Kind, is_built_in
from barpoint_referee.contest.plan import ContestPlan
from barpoint_referee.errors import InputError, quoted
from barpoint_server.bots.builds import is_folder
from barpoint_server.bots.output import last_lines
from barpoint_server.bots.sandbox.checks import check_sandbox
from barpoint_server.contest.code import read_upload
from barpoint_server.contest.machine import describe_machine
from barpoint_server.contest.trial import try_bot
from barpoint_server.scheduling.batch import Connect
from barpoint_server.store.contest import ContestStore

EditMarks = dict[Path, tuple[int, int] | None]
"""For each of some files, what changes when it does."""


class BaselineError(InputError):
    """A baseline has failed its trial. `output` is the end of what it wrote."""

    def __init__(self, what: str, output: list[str]) -> None:
        super().__init__(what)
        self.output = output


class ContestFile(NamedTuple):
    """A contest as its file has it."""

    plan: ContestPlan
    baselines: Sequence[BotSpec]
    marks: EditMarks  # of the files that it was read from, before it was


class CheckedFile(NamedTuple):
    """The same, known to be playable on this machine."""

    file: ContestFile
    machine: contest_pb2.Machine
    code: dict[str, bytes]  # of the baselines, by digest

    def save(self, store: ContestStore) -> None:
        store.save(self.file.plan, self.machine, self.code)


def check_machine(file: ContestFile, db: str) -> None:
    """Raise InputError unless the sandbox works here, if the contest needs one. It blocks."""
    if limits := file.plan.sandbox:
        check_sandbox(limits, [spec for spec in file.baselines if is_folder(spec, True)], db)


async def check_file(file: ContestFile, store: ContestStore, worker: Connect) -> CheckedFile:
    """Raise InputError if the stored contest cannot take it, or a new baseline does not play."""
    plan = file.plan
    await asyncio.to_thread(store.check, plan)
    stored = await asyncio.to_thread(lambda: store.state().plan if store.exists() else None)
    tried, code = list(stored.message.ladder.bots) if stored else [], {}
    for spec, entrant in zip(file.baselines, plan.message.ladder.bots, strict=True):
        if entrant in tried or is_built_in(spec.text):
            continue
        if has_folder := is_folder(spec, plan.sandbox is not None):
            upload = await asyncio.to_thread(read_upload, spec.path, "", 0)
            code[upload.digest] = upload.archive
        async with worker() as workers:
            terms = plan.message.ladder
            verdict = await try_bot(workers, terms, spec, entrant.digest, hosts_own=not has_folder)
        if not verdict.works:
            what = f"the baseline {quoted(spec.name)} does not play: {verdict.outcome}"
            if has_folder and spec.kind is Kind.FILE:
                what += "; a lone file runs without those beside it, unless you name its folder"
            raise BaselineError(what, last_lines(verdict.output))
    limits = plan.sandbox
    machine = await asyncio.to_thread(describe_machine, limits) if limits else contest_pb2.Machine()
    return CheckedFile(file, machine, code)


def edit_marks(paths: Iterable[Path]) -> EditMarks:
    marks: EditMarks = dict.fromkeys(paths)
    for path in marks:
        with contextlib.suppress(OSError):  # an editor may be replacing it
            status = path.stat()
            marks[path] = status.st_mtime_ns, status.st_size
    return marks
