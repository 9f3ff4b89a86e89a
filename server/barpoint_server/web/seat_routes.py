"""A seat for a person. The page's process holds the guest's stream, so a reload loses nothing."""

import asyncio
import contextlib
import secrets
import time
from typing import Any

import grpc
from starlette.requests import Request
from starlette.responses import Response

from barpoint.v1 import game_pb2, guest_pb2, play_pb2
from barpoint_referee.errors import NotNowError
from barpoint_referee.match import wire
from barpoint_referee.match.prompts import game_from
from barpoint_referee.rules.position import BAR, OFF, RESERVE
from barpoint_referee.rules.variant import CheckerMove
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.text.json_form import to_dict
from barpoint_server.store.reader import NotFoundError, read_cursor
from barpoint_server.web.calls import RefereeCalls, parsed
from barpoint_server.web.documents import Document
from barpoint_server.web.exchange import Handler, cookie_name, json_body, json_response, set_cookie
from barpoint_server.web.visitors import Visitors

_SEAT = "seat"
_COOKIE_SECONDS = 24 * 3600
_PLACES = {OFF: "off", BAR: "bar", RESERVE: "reserve"}


class GuestSeat:
    """One guest's stream to the referee, with its open prompt."""

    def __init__(self, match_id: str, call: Any) -> None:
        self.match_id = match_id
        self.prompt: play_pb2.Prompt | None = None
        self.prompted_at = 0.0
        self._call = call
        self._writing = asyncio.Lock()

    async def follow(self) -> None:
        """Until the match is over, or the referee has gone."""
        with contextlib.suppress(grpc.RpcError, asyncio.InvalidStateError):
            await self._call.write(play_pb2.PlayRequest(hello=play_pb2.Hello(version="browser")))
            async for frame in self._call:
                if any(event.HasField("match_ended") for event in frame.events):
                    break
                if frame.prompts:
                    self.prompt, self.prompted_at = frame.prompts[-1], time.monotonic()
        self._call.cancel()

    async def answer(self, answer: play_pb2.Answer) -> None:
        """A repeat, as after a lost connection or from a second tab, changes nothing."""
        if self.prompt and self.prompt.seq == answer.seq:
            self.prompt, answer.match_id = None, self.match_id
            async with self._writing:
                with contextlib.suppress(grpc.RpcError, asyncio.InvalidStateError):  # it is over
                    await self._call.write(play_pb2.PlayRequest(answers=[answer]))


class SeatRoutes:
    """The referee limits how many seats there are."""

    def __init__(self, visitors: Visitors, calls: RefereeCalls) -> None:
        self._visitors = visitors
        self._calls = calls
        self._seats: dict[str, tuple[GuestSeat, asyncio.Task[None]]] = {}  # by cookie

    def handlers(self) -> list[Handler]:
        return [
            Handler("GET", "/api/opponents", self._opponents),
            Handler("GET", "/api/seat", self._seat),
            Handler("POST", "/api/seat/take", self._take),
            Handler("POST", "/api/seat/answer", self._answer),
        ]

    async def _opponents(self, _: Request) -> Response:
        listed = await self._calls.ask("ListOpponents", guest_pb2.ListOpponentsRequest())
        return json_response(to_dict(listed))

    async def _take(self, request: Request) -> Response:
        asked = parsed(await json_body(request), guest_pb2.CreateGuestMatchRequest())
        if self._seat_of(request):
            raise NotNowError("you are playing a match already: finish it, or resign")
        made = await self._calls.ask("CreateGuestMatch", asked, await self._visitors.of(request))
        seat, cookie = GuestSeat(made.match_id, self._calls.play(made.token)), secrets.token_hex(20)
        self._seats[cookie] = seat, (task := asyncio.create_task(seat.follow()))
        task.add_done_callback(lambda _: self._seats.pop(cookie))
        response = json_response({"match_id": made.match_id})
        set_cookie(request, response, _SEAT, cookie, _COOKIE_SECONDS)
        return response

    async def _seat(self, request: Request) -> Response:
        """The decision that is open, after any `picks` that were made for the prompt `seq`."""
        seat, query = self._seat_of(request), request.query_params
        if not (seat and (prompt := seat.prompt)):
            return json_response({"match_id": seat and seat.match_id, "decision": None})
        is_current = query.get("seq") == str(prompt.seq)
        picks = [read_cursor(pick, "move") for pick in query.get("picks", "").split() if is_current]
        waited_ms = round(1000 * (time.monotonic() - seat.prompted_at))
        built = await asyncio.to_thread(decision, prompt, picks)
        built["time_left_ms"] = max(0, prompt.time_left_ms - waited_ms)
        return json_response({"match_id": seat.match_id, "decision": built})

    async def _answer(self, request: Request) -> Response:
        answer = parsed(await json_body(request), play_pb2.Answer())
        if not (seat := self._seat_of(request)) or seat.match_id != answer.match_id:
            raise NotFoundError("you have no seat in that match, or it is over")
        await seat.answer(answer)
        return json_response({})

    def _seat_of(self, request: Request) -> GuestSeat | None:
        held = self._seats.get(request.cookies.get(cookie_name(request, _SEAT), ""))
        return held[0] if held else None


def decision(prompt: play_pb2.Prompt, picks: list[int]) -> Document:
    """All that the page needs to let a person choose, without knowing any rule."""
    actions = make_variant(prompt.variant, prompt.rules).actions(game_from(prompt))
    built = actions.build(picks)
    return {
        "seq": prompt.seq,
        "kind": game_pb2.PromptKind.Name(prompt.kind),
        "dice": list(prompt.dice),
        "words": [] if prompt.kind == game_pb2.PROMPT_KIND_MOVE else list(prompt.actions),
        "picks": picks,
        "position": to_dict(wire.position_message(built.position)),
        "made": list(map(_move, built.made)),
        "choices": list(map(_move, built.choices)),
        "index": built.action,
    }


def _move(move: CheckerMove) -> Document:
    source, target = (_PLACES.get(place, place) for place in (move.source, move.target))
    return {"source": source, "target": target, "text": move.text, "die": move.die}
