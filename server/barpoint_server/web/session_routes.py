"""Signing up, in and out."""

import contextlib

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from barpoint.v1 import contest_pb2
from barpoint_server.store.database import StoreError
from barpoint_server.store.tokens import hash_of
from barpoint_server.support.attempts import Attempts
from barpoint_server.web.calls import RefereeCalls, parsed
from barpoint_server.web.exchange import Handler, address_of, json_body, json_response
from barpoint_server.web.process import WebConfig
from barpoint_server.web.public_contest import PublicContest
from barpoint_server.web.visitors import Visitor, Visitors

SIGN_INS_A_MINUTE = 200  # these two are from one address
SIGN_UPS_A_MINUTE = 30


class SessionRoutes:
    """They are open to anyone, also on a private page."""

    def __init__(
        self,
        visitors: Visitors,
        calls: RefereeCalls,
        contest: PublicContest,
        config: WebConfig,
    ) -> None:
        self._visitors = visitors
        self._calls = calls
        self._contest = contest
        self._link = config.referee
        self._takes_tokens = config.takes_tokens
        self._sign_ins = Attempts("sign-ins from your address", 60)
        self._sign_ups = Attempts("sign-ups from your address", 60)

    def handlers(self) -> list[Handler]:
        return [
            Handler("GET", "/api/session", self._session, is_open=True),
            Handler("POST", "/api/sign-in", self._sign_in, is_open=True),
            Handler("POST", "/api/sign-out", self._sign_out, is_open=True),
            Handler("POST", "/api/sign-up", self._sign_up, is_open=True),
        ]

    async def _session(self, request: Request) -> Response:
        visitor, link = await self._visitors.of(request), self._link
        may_watch = bool(visitor.token_hash) or not self._visitors.private
        name, sign_up = await self._contest.outline()
        takes_teams = bool(link and link.runs_a_contest)
        return json_response(
            {
                "team": visitor.team or None,
                "host": visitor.is_host,
                "private": self._visitors.private,
                "contest": (may_watch and name) or None,
                "takes_teams": takes_teams,
                "sign_up": sign_up if takes_teams else "closed",
                "needs_https": not self._takes_tokens,
                "referee": link.address if link else None,
            }
        )

    def _check_not_in_clear(self, request: Request) -> None:
        if self._visitors.is_in_clear(request):
            raise HTTPException(
                403,
                "a token would travel in clear here: the host must give --tls-cert and --tls-key, "
                "or --insecure",
            )

    async def _sign_in(self, request: Request) -> Response:
        self._check_not_in_clear(request)
        token, address = str((await json_body(request)).get("token", "")), address_of(request)
        self._sign_ins.check(address, SIGN_INS_A_MINUTE)
        self._sign_ins.add(address)
        visitor = await self._visitors.with_token(request, _as_pasted(token))
        if not visitor.token_hash:
            raise HTTPException(
                401, "that token is not valid, or was revoked: ask the host for one"
            )
        response = json_response({"team": visitor.team or None, "host": visitor.is_host})
        await self._visitors.begin_session(request, response, visitor.token_hash)
        return response

    async def _sign_out(self, request: Request) -> Response:
        await self._visitors.end_session(request, response := json_response({}))
        return response

    async def _sign_up(self, request: Request) -> Response:
        self._check_not_in_clear(request)
        asked, address = (
            parsed(await json_body(request), contest_pb2.JoinRequest()),
            address_of(request),
        )
        self._sign_ups.check(address, SIGN_UPS_A_MINUTE)
        self._sign_ups.add(address)
        joined = await self._calls.ask("Join", asked, Visitor(address))
        response = json_response({"name": joined.name, "token": joined.token})
        with contextlib.suppress(StoreError):  # the token must not be lost
            await self._visitors.begin_session(request, response, hash_of(joined.token))
        return response


def _as_pasted(token: str) -> str:
    """People copy the whole line that sets it, or its quotes."""
    return token.strip().removeprefix("export ").removeprefix("BARPOINT_TOKEN=").strip("'\"")
