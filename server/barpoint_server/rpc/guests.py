"""GuestService: a person asks for a match. The limits on those are in GuestMatches."""

from barpoint.v1 import guest_pb2 as pb
from barpoint.v1 import guest_pb2_grpc
from barpoint_referee.errors import NotNowError
from barpoint_server.rpc.access import Access
from barpoint_server.rpc.errors import Context
from barpoint_server.scheduling.guests import GuestMatches
from barpoint_server.support.attempts import Attempts

_MATCHES_A_MINUTE = 20  # from one address


class GuestService(guest_pb2_grpc.GuestServiceServicer):
    """The service with which a person gets a seat."""

    def __init__(self, access: Access, matches: GuestMatches | None) -> None:
        self._access = access
        self._served = matches
        self._started = Attempts("guests' matches from your address", 60)

    async def ListOpponents(
        self, request: pb.ListOpponentsRequest, _: Context
    ) -> pb.ListOpponentsResponse:
        return pb.ListOpponentsResponse(
            opponents=[
                pb.Opponent(name=name, kind=kind, variant=terms.variant.name if terms else "")
                for name, kind, terms, *_ in self._matches.opponents()
            ]
        )

    async def CreateGuestMatch(
        self, request: pb.CreateGuestMatchRequest, context: Context
    ) -> pb.CreateGuestMatchResponse:
        address = self._access.address_of(context)
        self._started.check(address, _MATCHES_A_MINUTE)
        asked = request.opponent, request.variant, request.points
        live, guest = await self._matches.create(*asked, address)
        self._started.add(address)
        return pb.CreateGuestMatchResponse(
            match_id=live.match.id, name=guest.bot, token=guest.token
        )

    @property
    def _matches(self) -> GuestMatches:
        if self._served is None:
            raise NotNowError("only `serve` takes guests")
        return self._served
