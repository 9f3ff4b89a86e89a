"""Who is asking: a team, the host, or nobody in particular."""

import functools
from typing import NamedTuple
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from barpoint_server.store.sessions import LIFE_SECONDS, Sessions
from barpoint_server.store.tokens import Tokens, hash_of
from barpoint_server.support.attempts import Attempts
from barpoint_server.web.exchange import address_of, came_over_https, cookie_name, set_cookie
from barpoint_server.web.process import WebConfig

WRONG_TOKENS_A_MINUTE = 20  # from one address
_SESSION = "session"


class Visitor(NamedTuple):
    """The sender of one request."""

    address: str
    token_hash: str = ""  # empty unless it has shown a token that is good
    team: str = ""

    @property
    def is_host(self) -> bool:
        return bool(self.token_hash) and not self.team


class Visitors:
    """A session is checked against its token each time, so revoking that ends it."""

    def __init__(self, tokens: Tokens, sessions: Sessions, config: WebConfig) -> None:
        self.private = config.private
        self._takes_tokens = config.takes_tokens
        self._tokens = tokens
        self._sessions = sessions
        self._admin_hash = hash_of(config.admin_token) if config.admin_token else None
        self._wrong_tokens = Attempts("wrong tokens from your address", 60)
        # A program that goes on sending one old token is not guessing.
        self._count_once = functools.lru_cache(1000)(lambda at, _: self._wrong_tokens.add(at))

    def is_in_clear(self, request: Request) -> bool:
        return not (self._takes_tokens or came_over_https(request))

    async def of(self, request: Request) -> Visitor:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":  # any other is a proxy's business
            return await self.with_token(request, token)
        if secret := request.cookies.get(cookie_name(request, _SESSION)):
            return await run_in_threadpool(self._in_session, request, secret)
        # A released program may send its token so. The page never does.
        return await self.with_token(request, unquote(request.cookies.get("barpoint_token", "")))

    async def with_token(self, request: Request, token: str) -> Visitor:
        """Only the host's can be guessed, so one guesser locks no team at its address out."""
        address, token_hash = address_of(request), hash_of(token.strip())
        if not token.strip() or self.is_in_clear(request):
            return Visitor(address)
        visitor = await run_in_threadpool(self._holder, request, token_hash)
        if not visitor.team:
            self._wrong_tokens.check(address, WRONG_TOKENS_A_MINUTE)
        if not visitor.token_hash:
            self._count_once(address, token_hash)
        return visitor

    async def may_watch(self, request: Request) -> bool:
        return not self.private or bool((await self.of(request)).token_hash)

    async def signed_in(self, request: Request) -> Visitor:
        if not (visitor := await self.of(request)).token_hash:
            raise HTTPException(401, "you are not signed in, or your token was revoked")
        return visitor

    async def host(self, request: Request) -> Visitor:
        if not (visitor := await self.signed_in(request)).is_host:
            raise HTTPException(403, "only the host may ask that")
        return visitor

    async def begin_session(self, request: Request, response: Response, token_hash: str) -> None:
        await self._forget_session(request)
        secret = await run_in_threadpool(self._sessions.add, token_hash)
        set_cookie(request, response, _SESSION, secret, LIFE_SECONDS)

    async def end_session(self, request: Request, response: Response) -> None:
        await self._forget_session(request)
        set_cookie(request, response, _SESSION, "", 0)
        if "barpoint_token" in request.cookies:
            response.delete_cookie("barpoint_token")

    async def _forget_session(self, request: Request) -> None:
        if secret := request.cookies.get(cookie_name(request, _SESSION)):
            await run_in_threadpool(self._sessions.end, secret)

    def _in_session(self, request: Request, secret: str) -> Visitor:
        return self._holder(request, self._sessions.token_hash(secret))

    def _holder(self, request: Request, token_hash: str) -> Visitor:
        if token_hash == self._admin_hash:
            return Visitor(address_of(request), token_hash)
        team = self._tokens.holder(token_hash)
        return Visitor(address_of(request), token_hash if team else "", team)
