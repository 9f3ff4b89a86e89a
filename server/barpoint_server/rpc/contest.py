"""ContestService: who is calling, and for which team. The contest's rules are in ContestApi."""

import asyncio
import hmac
import unicodedata
import weakref
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import grpc

from barpoint.v1 import contest_pb2 as pb
from barpoint.v1 import contest_pb2_grpc
from barpoint_referee import limits
from barpoint_referee.contest.plan import CLOSED, WITH_CODE
from barpoint_referee.errors import InputError, NotNowError, quoted
from barpoint_referee.text.json_form import to_line
from barpoint_server.rpc.access import Access, bearer_token
from barpoint_server.rpc.errors import CallError, Context
from barpoint_server.rpc.uploads import Uploads
from barpoint_server.store.contest import now_ms
from barpoint_server.store.submissions import check_takes_uploads
from barpoint_server.store.tokens import hash_of
from barpoint_server.support.attempts import Attempts

if TYPE_CHECKING:  # it is slow to import, and most servers have none
    from barpoint_server.contest.served import ServedContest

T = TypeVar("T")

_WRONG_CODES_A_MINUTE = 20  # from one address
_DENIED = grpc.StatusCode.PERMISSION_DENIED


class ContestService(contest_pb2_grpc.ContestServiceServicer):
    """The service with which teams take part in a contest, and the host runs it."""

    def __init__(self, access: Access, contest: "ServedContest | None") -> None:
        self._access = access
        self._served = contest
        self._uploads = Uploads()
        self._wrong_codes = Attempts("wrong codes", 60)
        self._unpacking = weakref.WeakValueDictionary[str, asyncio.Lock]()  # one for each team
        # Threads of its own, so that no crowd of teams holds up the referee's work.
        self._queries = ThreadPoolExecutor(3, "barpoint-contest")
        self._unpackers = ThreadPoolExecutor(2, "barpoint-unpack")

    # For any watcher

    async def GetContest(self, _: pb.GetContestRequest, context: Context) -> pb.GetContestResponse:
        token = bearer_token(context)
        team, for_host = self._access.entrant(token) or "", self._access.is_admin(token)
        return await self._ask(partial(self._contest.api.describe, team, for_host=for_host))

    async def GetLadder(self, _: pb.GetLadderRequest, context: Context) -> pb.GetLadderResponse:
        await self._contest.view.rated()
        return pb.GetLadderResponse(json=to_line(await self._ask(self._contest.api.ladder)))

    async def GetTeam(self, request: pb.GetTeamRequest, _: Context) -> pb.GetTeamResponse:
        return pb.GetTeamResponse(json=await self._contest.team_records.json_of(request.team))

    async def Join(self, request: pb.JoinRequest, context: Context) -> pb.JoinResponse:
        plan, address = self._contest.view.state.plan.message, self._access.address_of(context)
        if plan.sign_up == CLOSED:
            raise CallError(_DENIED, "teams do not sign up by themselves: ask the host for a token")
        if plan.sign_up == WITH_CODE:
            self._wrong_codes.check(address, _WRONG_CODES_A_MINUTE)
            if not hmac.compare_digest(hash_of(request.code.strip()), hash_of(plan.code)):
                self._wrong_codes.add(address)
                fault = "that code is wrong" if request.code else "signing up needs a code (--code)"
                raise CallError(_DENIED, f"{fault}: ask the host for the code")
        added = await self._ask(self._contest.api.store.sign_up, _team_name(request.name))
        await self._contest.view.refresh()
        await self._access.refresh()
        return pb.JoinResponse(name=added.name, token=added.token)

    # For a team

    async def Submit(
        self, requests: AsyncIterator[pb.SubmitRequest], context: Context
    ) -> pb.SubmitResponse:
        contest, first, by_host = self._contest, await anext(requests), self._is_host(context)
        team = first.team if by_host and first.team else await self._team(context, first.team)
        state = await contest.view.refresh()
        check_takes_uploads(state)
        state.check_open(team, now_ms(), by_host=by_host)  # so that a late one is not sent in vain
        async with self._uploads.received(team, first, requests, state.plan.message) as path:
            store = partial(
                contest.api.submit, team, path, first.message, now_ms(), by_host=by_host
            )
            with contest.storing_upload():
                async with self._unpacking.setdefault(team, asyncio.Lock()):
                    stored = await _uninterrupted(self._unpackers, store)
                await contest.view.refresh()
        return pb.SubmitResponse(submission=stored)

    async def ListSubmissions(
        self, request: pb.ListSubmissionsRequest, context: Context
    ) -> pb.ListSubmissionsResponse:
        of_all = self._is_host(context) and not (request.team or request.version)
        team = "" if of_all else await self._team(context, request.team)
        if not request.version:
            await self._contest.view.rated()
        found = await self._ask(self._contest.api.versions, team, request.version)
        return pb.ListSubmissionsResponse(submissions=found)

    async def Activate(self, request: pb.ActivateRequest, context: Context) -> pb.ActivateResponse:
        team, by_host = await self._team(context, request.team), self._is_host(context)
        await self._ask(partial(self._contest.api.activate, team, request.version, by_host=by_host))
        return pb.ActivateResponse()

    async def GetLogs(self, request: pb.GetLogsRequest, context: Context) -> pb.GetLogsResponse:
        team = await self._team(context, request.team)
        logs = await self._ask(self._contest.api.logs, team, request.version, request.match_id)
        return pb.GetLogsResponse(logs=logs)

    async def CreateChallenge(
        self, request: pb.CreateChallengeRequest, context: Context
    ) -> pb.CreateChallengeResponse:
        team = await self._team(context, request.team)
        self._contest.check_online(team, request.opponent)
        add = self._contest.api.challenges.add
        number = await self._ask(add, team, request.opponent, request.matches or 1)
        return pb.CreateChallengeResponse(number=number)

    async def GetChallenge(
        self, request: pb.GetChallengeRequest, context: Context
    ) -> pb.GetChallengeResponse:
        team = await self._team(context, request.team)
        return await self._ask(self._contest.api.challenge, team, request.number)

    # For the host

    async def AddContestRuling(
        self, request: pb.AddContestRulingRequest, _: Context
    ) -> pb.AddContestRulingResponse:
        ruling = await self._ask(self._contest.api.add_ruling, request.ruling)
        await self._contest.view.refresh()
        await self._contest.view.refit()
        return pb.AddContestRulingResponse(ruling=ruling)

    async def GetCode(
        self, request: pb.GetCodeRequest, _: Context
    ) -> AsyncIterator[pb.GetCodeResponse]:
        archive = await self._ask(self._contest.api.archive, request.digest)
        for start in range(0, len(archive), limits.UPLOAD_PART_BYTES):
            yield pb.GetCodeResponse(data=archive[start : start + limits.UPLOAD_PART_BYTES])

    async def GetMarks(self, _: pb.GetMarksRequest, context: Context) -> pb.GetMarksResponse:
        return pb.GetMarksResponse(json=to_line(await self._ask(self._contest.api.marks)))

    @property
    def _contest(self) -> "ServedContest":
        if self._served is None:
            raise NotNowError("this server runs no contest: it was started without --contest")
        return self._served

    def _is_host(self, context: Context) -> bool:
        return self._access.is_admin(bearer_token(context))

    async def _team(self, context: Context, named: str) -> str:
        """The one that the caller may act for. The interceptor has checked its token."""
        if self._is_host(context):
            if not named:
                raise InputError("this is the host's token: give a team's, or name one with --team")
            return (await self._contest.view.refresh()).find_team(named)
        own = self._access.entrant(bearer_token(context))
        if not own or (named and not limits.find_name(named, [own])):
            raise CallError(_DENIED, f"only {quoted(named)} and the host may ask that")
        return own

    async def _ask(self, query: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._queries, query, *arguments)


async def _uninterrupted(threads: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    """A caller that hangs up must not free its turn, or its file, while a thread has them."""
    running = asyncio.get_running_loop().run_in_executor(threads, work)
    try:
        return await asyncio.shield(running)
    finally:
        await asyncio.gather(running, return_exceptions=True)


def _team_name(given: str) -> str:
    name = limits.check_name(unicodedata.normalize("NFC", " ".join(given.split())), "a team")
    if not (limits.folded(name) and all(unicodedata.category(each) != "Cc" for each in name)):
        raise InputError(f"the name {quoted(name)} cannot be shown: choose another")
    return name
