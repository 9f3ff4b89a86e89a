"""Who gets in, and who may stay."""

import asyncio
import contextlib
import hmac
import secrets
import weakref
from collections import Counter
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

import grpc

from barpoint.v1 import play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import quoted
from barpoint_referee.limits import folded
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.live.stream import CloseReason, Stream
from barpoint_server.rpc.errors import CallError, Context
from barpoint_server.store.database import StoreError
from barpoint_server.store.tokens import Hashes, Tokens, hash_of
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.tasks import first_of
from barpoint_server.support.vouching import VISITOR, WATCHER, vouched

T = TypeVar("T")

_REFRESH_SECONDS = 0.4
_UNAUTHENTICATED = grpc.StatusCode.UNAUTHENTICATED
_BAD_TOKEN = "that token is not valid, or has been revoked: ask the host for one"
_NO_TOKEN = "every bot needs a token here: ask the host for one, and set BARPOINT_TOKEN"


_FEWEST_TO_SWEEP = 1024


class Access:
    """The check of each caller's token and name.

    It goes by a copy of the tokens, which other processes may change in the database.
    """

    def __init__(
        self,
        referee: Referee,
        listening: ListenConfig,
        admin_token: str,
        reserved: Callable[[], set[str]],
    ) -> None:
        """A `reserved` name is a started bot's, so only that bot's processes may have it."""
        self.tokens = Tokens(referee.database)
        self.hashes: Hashes = {}
        self.guests = GuestNames(referee)
        self.page_key = secrets.token_hex(20)  # with which the web page vouches for a visitor
        self.if_started = "ask for another name"  # the advice to an entrant whose name is reserved
        referee.observers.append(self.guests)
        self._names: dict[str, str] = {}  # by the hash of the token
        self._holders: dict[str, str] = {}  # by folded name
        self._started: set[str] = set()
        self._started_names: dict[str, str] = {}  # by folded name
        self._referee = referee
        self._lobby = referee.lobby
        self._listening = listening
        self._admin_token = admin_token
        self._reserved = reserved
        self._shown = weakref.WeakKeyDictionary[Stream, str]()  # its token's hash; "" for none
        self._reading = asyncio.Lock()
        self._next_read: asyncio.Task[None] | None = None  # until it begins

    def is_in_use(self, name: str) -> bool:
        """Whether a token, a started bot or a guest has this name, or one like it."""
        folded = limits.folded(name)
        is_held = folded in self._holders or folded in self._started_names
        return is_held or bool(self.guests.in_use(name) or self.guests.similar_to(name))

    async def check_player(self, context: Context) -> str:
        """The call's token. Raises CallError unless its holder, or one with none, may play."""
        token = bearer_token(context)
        if token not in self._referee.processes:
            if not (token or self._listening.admits_guests):
                raise CallError(_UNAUTHENTICATED, _NO_TOKEN)
            await self.refresh()
            if token and not self.holder(token):
                raise CallError(_UNAUTHENTICATED, _BAD_TOKEN)
        return token

    async def check_watcher(self, context: Context) -> str:
        """The call's token if it is a good one. Raises CallError unless the caller may watch."""
        token = bearer_token(context)
        if token and not self.is_admin(token):
            await self.refresh()
        self._check_watcher(token)
        return token if self._knows(token) else ""

    async def check_host(self, context: Context) -> str:
        """The call's token. Raises CallError unless it is the admin token."""
        if not self.is_admin(bearer_token(context)):
            details = "this call needs the admin token, from the server's .admin-token file"
            raise CallError(_UNAUTHENTICATED, details)
        return self._admin_token

    async def check_team(self, context: Context) -> str:
        """The call's token. Raises CallError unless it is an entrant's, or the admin token."""
        token = bearer_token(context)
        if not token:
            details = "this needs your team's token: give --token, or set BARPOINT_TOKEN"
            raise CallError(_UNAUTHENTICATED, details)
        if not self.is_admin(token):
            await self.refresh()
            if not self.entrant(token):
                raise CallError(_UNAUTHENTICATED, _BAD_TOKEN)
        return token

    def admit(self, token: str, hello: play_pb2.Hello) -> Stream:
        """A stream for a checked player, to join the lobby before anything is awaited."""
        if process := self._referee.processes.get(token):
            return Stream(process.bot, hello, process)
        shown = hash_of(token) if token else ""
        name = self._names.get(shown, "") if token else limits.check_name(hello.name)
        if objection := self._objection(name, shown):
            raise CallError(_UNAUTHENTICATED, objection)
        stream = Stream(name, hello)
        self._check_stream_limits(stream, bool(token))
        self._shown[stream] = shown
        if not token:
            self.guests.add(name)
        return stream

    def is_admin(self, token: str) -> bool:
        return bool(token) and hmac.compare_digest(self._hash(token), hash_of(self._admin_token))

    def holder(self, token: str) -> str | None:
        """The bot whose token this is."""
        process = self._referee.processes.get(token)
        return process.bot if process else self.entrant(token)

    def entrant(self, token: str) -> str | None:
        """The same, unless that is a started bot."""
        return self._names.get(self._hash(token))

    def spelling(self, name: str) -> str:
        """The name of the token's holder that people would mean by this one, or else itself."""
        return name if name in self.hashes else self._holders.get(folded(name), name)

    def address_of(self, context: Context) -> str:
        """The caller's, or that of the visitor for whom the web page calls."""
        told = (value for key, value in context.invocation_metadata() or () if key == VISITOR)
        return vouched(self.page_key, str(next(told, ""))) or context.peer().rpartition(":")[0]

    def _hash(self, token: str) -> str:
        return vouched(self.page_key, token) or hash_of(token)

    async def while_allowed(self, token: str, items: AsyncIterator[T]) -> AsyncIterator[T]:
        """Pass on what a watcher follows. Raises CallError once its token is revoked."""
        while True:
            if self._listening.private:
                coming = asyncio.ensure_future(anext(items, None))
                await first_of(coming, self._keep_checking_watcher(token))
                item = coming.result()
            else:
                item = await anext(items, None)
            if item is None:
                return
            yield item

    def streams(self) -> Counter[str]:
        """How many streams each bot with a token has here."""
        return Counter(s.bot for s in self._lobby.streams() if self._shown.get(s))

    async def refresh(self) -> None:
        """Learn of every change made before this call. Callers that come together share a read."""
        # They wait for one task, since a lock lets only one through in each turn of the event loop.
        self._next_read = self._next_read or asyncio.create_task(self._read())
        await asyncio.shield(self._next_read)

    async def keep_current(self) -> None:
        while True:
            await asyncio.sleep(_REFRESH_SECONDS)
            await self.refresh()

    async def keep_presence_stored(self) -> None:
        """Tell the database who is online. It forgets that whenever our lease lapses."""
        lease = self._referee.committer.lease
        stored: tuple[dict[str, int], int] = {}, lease.lapses
        while True:
            await asyncio.sleep(_REFRESH_SECONDS)
            started = {process.bot: 0 for process in self._referee.processes.values()}
            streams, lapses = started | self.streams(), lease.lapses
            if (streams, lapses) != stored:
                with contextlib.suppress(StoreError):  # the next turn tries again
                    await asyncio.to_thread(self.tokens.store_presence, lease.owner, streams)
                    stored = streams, lapses

    async def _read(self) -> None:
        async with self._reading:
            self._next_read = None
            with contextlib.suppress(StoreError):  # go by the copy, so that bots can come back
                hashes = await asyncio.to_thread(self.tokens.hashes)
                if hashes != self.hashes:
                    self._note_holders(hashes)
            self._note_started_bots()

    def _note_holders(self, hashes: Hashes) -> None:
        changed = {name for name, _ in hashes.items() ^ self.hashes.items()}
        self.hashes = hashes
        self._names = {hashed: name for name, hashed in hashes.items() if hashed}
        self._holders |= {limits.folded(name): name for name in changed}  # none is removed
        self._close_refused_streams(changed)

    def _note_started_bots(self) -> None:
        started = self._reserved() | {process.bot for process in self._referee.processes.values()}
        if started != self._started:
            new, self._started = started - self._started, started
            self._started_names = {limits.folded(name): name for name in started}
            self._close_refused_streams(new)

    def _objection(self, name: str, shown: str) -> str | None:
        """Why a stream that is no started bot's may not play under this name."""
        if shown:
            if shown not in self._names:
                return _BAD_TOKEN
            if name in self._started:
                return f"the host runs a bot named {quoted(name)}: {self.if_started}"
        elif holder := self._holders.get(limits.folded(name)):
            return f"{_taken(name, holder)}: give its token, or choose another"
        elif started := self._started_names.get(limits.folded(name)):
            return f"{_taken(name, started)}: choose another"
        elif not self.guests.in_use(name) and (guests := self.guests.similar_to(name)):
            return f"{_taken(name, guests[0])}: choose another"
        return None

    def _close_refused_streams(self, changed: set[str]) -> None:
        """These names have been taken, or have lost their tokens."""
        for name in changed.union(*map(self.guests.similar_to, changed)):
            for stream in self._lobby.streams(name):
                shown = self._shown.get(stream)
                if shown is not None and (objection := self._objection(name, shown)):
                    stream.close(CloseReason.NOT_ALLOWED, objection)

    def _check_stream_limits(self, new: Stream, has_token: bool) -> None:
        held = [stream for stream in self._lobby.streams(new.bot) if not stream.closed.done()]
        if any(stream.instance == new.instance for stream in held):
            return  # it replaces that one
        limit = self._listening.streams_per_bot or limits.STREAMS_PER_BOT
        if len(held) >= limit:
            details = f"this bot has as many streams as the host allows ({limit}): close one"
            raise CallError(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        # Others cannot fill the referee so as to keep a bot from its matches.
        expected = self._referee.seats.is_waiting_for(new.bot) or has_token
        if self._lobby.stream_count >= limits.STREAMS and (held or not expected):
            details = f"the referee is full, with {limits.STREAMS:,} streams: try again later"
            raise CallError(grpc.StatusCode.UNAVAILABLE, details)

    def _check_watcher(self, token: str) -> None:
        if not self._listening.private:
            return
        if not token:
            raise CallError(_UNAUTHENTICATED, "watching needs a bot's token or the admin token")
        if not self._knows(token):
            raise CallError(_UNAUTHENTICATED, _BAD_TOKEN)

    def _knows(self, token: str) -> bool:
        if process := self._referee.processes.get(token):
            return not process.is_private  # a guest's token is for its match alone
        return bool(self.entrant(token)) or self.is_admin(token) or self._hash(token) == WATCHER

    async def _keep_checking_watcher(self, token: str) -> None:
        while True:
            self._check_watcher(token)
            await asyncio.sleep(_REFRESH_SECONDS)


def _taken(name: str, holder: str) -> str:
    by_whom = "" if holder == name else f", as it is too like {quoted(holder)}"
    return f"the name {quoted(name)} is taken{by_whom}"


def bearer_token(context: Context) -> str:
    """The token that a call carries, or an empty string."""
    for key, value in context.invocation_metadata() or ():
        if key == "authorization" and isinstance(value, str):
            scheme, _, token = value.strip().partition(" ")
            if scheme.lower() != "bearer":
                raise CallError(_UNAUTHENTICATED, "write the authorization as: Bearer TOKEN")
            return token.strip()
    return ""


class GuestNames(Observer):
    """The names of bots without tokens. One is in use while it is connected, or awaited."""

    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._spellings: dict[str, list[str]] = {}  # by folded name; some may be out of use
        self._sweep_at = _FEWEST_TO_SWEEP

    def match_opened(self, live: LiveMatch) -> None:
        """After a restart, a match holds its bots' names before they are back."""
        self.add(*live.match.lineup.bots)

    def add(self, *names: str) -> None:
        if len(self._spellings) >= self._sweep_at:
            self._spellings = {
                key: used for key in self._spellings if (used := self._spellings_in_use(key))
            }
            self._sweep_at = max(_FEWEST_TO_SWEEP, 2 * len(self._spellings))
        for name in names:
            if name not in (used := self.similar_to(name)):
                self._spellings[folded(name)] = [*used, name]

    def similar_to(self, name: str) -> list[str]:
        """The names in use that people would take this one for, which may include itself."""
        return self._spellings_in_use(folded(name))

    def in_use(self, name: str) -> bool:
        return self._referee.seats.is_waiting_for(name) or self._referee.lobby.is_connected(name)

    def _spellings_in_use(self, key: str) -> list[str]:
        return [name for name in self._spellings.get(key, ()) if self.in_use(name)]
