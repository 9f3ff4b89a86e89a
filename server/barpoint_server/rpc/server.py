"""A referee behind a gRPC server. `serve`, `match` and `demo` all play through this."""

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from barpoint.v1 import admin_pb2_grpc, contest_pb2_grpc, guest_pb2_grpc, match_pb2_grpc
from barpoint_client.channel import Endpoint
from barpoint_referee import limits
from barpoint_referee.errors import InputError
from barpoint_referee.match.clock import DEFAULT_CLOCK, Clock
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.live.stream import CloseReason
from barpoint_server.rpc.access import Access
from barpoint_server.rpc.admin import AdminService
from barpoint_server.rpc.call import SMALL_BYTES, Bounds
from barpoint_server.rpc.contest import ContestService
from barpoint_server.rpc.errors import Context
from barpoint_server.rpc.guests import GuestService
from barpoint_server.rpc.health import HealthService
from barpoint_server.rpc.interceptor import Interceptor, ServicePolicy
from barpoint_server.rpc.matches import MatchService
from barpoint_server.rpc.play import PlayService
from barpoint_server.scheduling.guests import GuestMatches
from barpoint_server.scheduling.served import ServedTournaments
from barpoint_server.store.log_follower import LogFollower
from barpoint_server.store.standings_cache import StandingsCache
from barpoint_server.support.listening import (
    ANY_LOOPBACK_PORT,
    Address,
    ListenConfig,
    read_key_pair,
)
from barpoint_server.support.tasks import background, every

if TYPE_CHECKING:
    from barpoint_server.contest.served import ServedContest

FRAMES = Bounds(limits.FRAME_BYTES, 32_768)  # an answer has at most five entries
ADMIN_REQUESTS = Bounds(limits.FRAME_BYTES, 131_072)
OTHER_REQUESTS = Bounds(SMALL_BYTES, SMALL_BYTES)
UPLOAD_PARTS = Bounds(limits.UPLOAD_PART_BYTES + SMALL_BYTES, 64)

_SERVICES = [
    f"barpoint.v1.{name}Service" for name in ("Play", "Match", "Admin", "Contest", "Guest")
]
_PLAY, _MATCH, _ADMIN, _CONTEST, _GUEST = _SERVICES
_STOP_SECONDS = 0.2
_HEALTH_SECONDS = 0.1
_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.max_receive_message_length", limits.FRAME_BYTES),
    # Hold little of what has not been read yet. Left to tune itself, gRPC takes megabytes a call.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 64 * 1024),
    # Notice a frozen or vanished peer within 8 s.
    ("grpc.keepalive_time_ms", 3000),
    ("grpc.keepalive_timeout_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.http2.max_pings_without_data", 0),
    # Let bots ping us, also while they are idle.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 500),
    # Every bot comes back at once after a restart, and the default would cancel some of them.
    ("grpc.server.max_pending_requests", 20_000),
    ("grpc.server.max_pending_requests_hard_limit", 30_000),
    ("grpc.server_max_unrequested_time_in_server", 300),  # seconds
)


class Server:
    """The gRPC server of one referee, with all its services."""

    def __init__(
        self,
        referee: Referee,
        listening: ListenConfig,
        *,
        admin_token: str = "",
        reserved: Callable[[], set[str]] = set,
        seeks: Seeks | None = None,
        clock: Clock = DEFAULT_CLOCK,
        tournaments: ServedTournaments | None = None,
        contest: "ServedContest | None" = None,
        guests: GuestMatches | None = None,
    ) -> None:
        """Call on a running event loop. Raises InputError if it cannot have the address."""
        listening.check()
        self.referee = referee
        self.access = Access(referee, listening, admin_token, reserved)
        if contest:
            self.access.if_started = "this contest plays what you upload, with `barpoint submit`"
        self._follower = LogFollower(referee.reader, referee.stored_seq)
        self._health = HealthService(referee, _SERVICES)
        policies = _policies(self.access)
        self._interceptor = Interceptor(
            policies | _contest_policies(self.access), self.access.is_admin
        )
        self._grpc = grpc.aio.server(interceptors=[self._interceptor], options=_OPTIONS)
        self._grpc.add_generic_rpc_handlers([PlayService(referee, self.access, seeks).handler()])
        matches = MatchService(self._follower, StandingsCache(referee.database), self.access)
        match_pb2_grpc.add_MatchServiceServicer_to_server(matches, self._grpc)
        admin = AdminService(referee, self.access, clock, tournaments)
        admin_pb2_grpc.add_AdminServiceServicer_to_server(admin, self._grpc)
        contest_pb2_grpc.add_ContestServiceServicer_to_server(
            ContestService(self.access, contest), self._grpc
        )
        guest_pb2_grpc.add_GuestServiceServicer_to_server(
            GuestService(self.access, guests), self._grpc
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._grpc)
        reflection.enable_server_reflection(list(policies), self._grpc)
        self.address = self._inner_address = self._bind(
            listening.address, listening.tls_cert, listening.tls_key
        )
        if listening.tls_cert or not listening.address.is_loopback:
            # For started bots: the certificate need not name this machine, nor be its own issuer.
            self._inner_address = self._bind(ANY_LOOPBACK_PORT)

    @property
    def endpoint(self) -> Endpoint:
        """How a process on this machine reaches it."""
        return Endpoint(str(self._inner_address))

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._health.update()
        await self.access.refresh()
        await self._grpc.start()
        try:
            async with background(
                every(_HEALTH_SECONDS, self._health.update),
                self.access.keep_current(),
                self.access.keep_presence_stored(),
            ):
                yield
        finally:
            self._health.stop()
            await self.referee.stop_play()
            for stream in self.referee.lobby.streams():
                stream.close(CloseReason.TRY_AGAIN, "the referee is stopping")
            await self._grpc.stop(_STOP_SECONDS)
            self._follower.close()

    def _bind(self, listen: Address, tls_cert: str = "", tls_key: str = "") -> Address:
        try:
            if not tls_cert:
                return listen._replace(port=self._grpc.add_insecure_port(str(listen)))
            credentials = grpc.ssl_server_credentials([read_key_pair(tls_cert, tls_key)])
            return listen._replace(port=self._grpc.add_secure_port(str(listen), credentials))
        except RuntimeError:
            raise InputError(f"cannot listen on {listen}: choose another with --listen") from None


def _policies(access: Access) -> dict[str, ServicePolicy]:
    return {
        _PLAY: ServicePolicy(access.check_player, FRAMES, first_message="hello"),
        _MATCH: ServicePolicy(access.check_watcher, OTHER_REQUESTS, counted=True),
        _ADMIN: ServicePolicy(access.check_host, ADMIN_REQUESTS),
        _CONTEST: ServicePolicy(access.check_team, OTHER_REQUESTS, counted=True),
        _GUEST: ServicePolicy(access.check_watcher, OTHER_REQUESTS, counted=True),
        health.SERVICE_NAME: ServicePolicy(_anyone, OTHER_REQUESTS, counted=True),
        reflection.SERVICE_NAME: ServicePolicy(_anyone, OTHER_REQUESTS, counted=True),
    }


def _contest_policies(access: Access) -> dict[str, ServicePolicy]:
    """Of the methods that are not simply a team's."""
    watchers = ServicePolicy(access.check_watcher, OTHER_REQUESTS, counted=True)
    host = ServicePolicy(access.check_host, ADMIN_REQUESTS)
    by_method = {
        "Join": ServicePolicy(_anyone, OTHER_REQUESTS, counted=True),
        "Submit": ServicePolicy(access.check_team, UPLOAD_PARTS, counted=True),
        **dict.fromkeys(("GetContest", "GetLadder", "GetTeam"), watchers),
        **dict.fromkeys(("AddContestRuling", "GetCode", "GetMarks"), host),
    }
    return {f"{_CONTEST}.{method}": policy for method, policy in by_method.items()}


async def _anyone(_: Context) -> str:
    return ""
