"""Receiving an upload into a file, within limits on its size, its time and their number."""

import asyncio
import contextlib
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path, PureWindowsPath

import grpc

from barpoint.v1 import contest_pb2
from barpoint_referee import limits
from barpoint_referee.contest.plan import check_size
from barpoint_referee.errors import InputError, QuotaError, quoted
from barpoint_server.rpc.errors import CallError
from barpoint_server.support.attempts import Attempts

AT_ONCE = 16  # of one team
_ATTEMPTS_AN_HOUR = 200  # refused ones too, since each may be unpacked
_LONGEST_SECONDS = 900
_SILENT_SECONDS = 60
_LONGEST_NAME_BYTES = 200


class Uploads:
    """The uploads that are under way."""

    def __init__(self) -> None:
        self._open = Counter[str]()
        self._attempts = Attempts("uploads in the last hour", 3600)

    @contextlib.asynccontextmanager
    async def received(
        self,
        team: str,
        first: contest_pb2.SubmitRequest,
        rest: AsyncIterator[contest_pb2.SubmitRequest],
        plan: contest_pb2.ContestPlan,
    ) -> AsyncIterator[Path]:
        """The file, for a block that begins as its last byte arrives."""
        name = _file_name(first.file_name)
        check_size(first.size, plan)
        self._attempts.check(team, max(_ATTEMPTS_AN_HOUR, plan.uploads_per_day))
        if self._open[team] >= AT_ONCE:
            raise QuotaError(f"a team may send {AT_ONCE} uploads at once: wait for one to end")
        self._attempts.add(team)
        self._open[team] += 1
        try:
            with tempfile.TemporaryDirectory(prefix="barpoint-") as folder:
                await _write(path := Path(folder, name), first, rest)
                yield path
        finally:
            self._open[team] -= 1


def _file_name(given: str) -> str:
    name = PureWindowsPath(given).name  # which knows both kinds of slash
    if name in ("", "..") or "\0" in name or limits.exceeds(name, _LONGEST_NAME_BYTES):
        raise InputError(f"{quoted(given)} cannot be an upload's name: give one like bot.zip")
    return name


async def _write(
    path: Path, first: contest_pb2.SubmitRequest, rest: AsyncIterator[contest_pb2.SubmitRequest]
) -> None:
    left, data = first.size, first.data
    try:
        async with asyncio.timeout(_LONGEST_SECONDS):
            with path.open("wb") as file:
                while (left := left - len(data)) >= 0:
                    file.write(data)
                    if not left:
                        return
                    async with asyncio.timeout(_SILENT_SECONDS):
                        data = (await anext(rest, contest_pb2.SubmitRequest())).data
                    if not data:
                        raise InputError(f"the upload ended {left:,} bytes short of its size")
    except TimeoutError:
        details = f"an upload may take {_LONGEST_SECONDS} s, and pause for {_SILENT_SECONDS} s"
        raise CallError(grpc.StatusCode.DEADLINE_EXCEEDED, details) from None
    raise InputError(f"the upload is longer than its size, {first.size:,} bytes")
