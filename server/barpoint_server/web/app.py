"""The web server."""

import contextlib
import mimetypes
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

import grpc
import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from barpoint_referee.errors import InputError, NotNowError, QuotaError
from barpoint_referee.match.replay import LogError
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.reader import NotFoundError
from barpoint_server.store.sessions import Sessions
from barpoint_server.store.tokens import Tokens
from barpoint_server.support.process import collect_seldom
from barpoint_server.web.analysis_routes import AnalysisRoutes
from barpoint_server.web.calls import RefereeCalls, as_http
from barpoint_server.web.contest_routes import ContestRoutes
from barpoint_server.web.exchange import Handler
from barpoint_server.web.files import POLICY, STATIC
from barpoint_server.web.hosts import fault_in_host, fault_in_origin
from barpoint_server.web.match_routes import MatchRoutes
from barpoint_server.web.process import WebConfig
from barpoint_server.web.public_contest import PublicContest
from barpoint_server.web.seat_routes import SeatRoutes
from barpoint_server.web.session_routes import SessionRoutes
from barpoint_server.web.visitors import Visitors

MOST_CONNECTIONS = 1000
_STATUSES = {
    NotFoundError: 404,
    NotNowError: 409,
    QuotaError: 429,
    InputError: 400,
    ClientDisconnect: 400,
    StoreError: 503,
    LogError: 500,
}
_HEADERS = [
    ("content-security-policy", f"{POLICY}; frame-ancestors 'none'"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),  # with none at all, a browser may hide a write's origin
    ("cache-control", "private, no-cache"),
]


def serve_page(config: WebConfig, listener: socket.socket) -> None:
    """Serve until interrupted."""
    with server_for(config) as server:
        collect_seldom()  # the standings of a large tournament make very many objects
        server.run([listener])


@contextlib.contextmanager
def server_for(config: WebConfig) -> Iterator[uvicorn.Server]:
    with routes_for(config) as routes:
        mimetypes.add_type("text/javascript", ".js")  # some systems' tables have it wrong
        page = Mount("/", StaticFiles(directory=STATIC, html=True))
        handlers = dict.fromkeys((*_STATUSES, HTTPException, grpc.RpcError), _explain)
        app = Starlette(routes=[*routes, page], exception_handlers=handlers)
        yield uvicorn.Server(_uvicorn_config(_checking_hosts(app, config), config))


@contextlib.contextmanager
def routes_for(config: WebConfig) -> Iterator[list[Route]]:
    with contextlib.ExitStack() as stack:
        database = for_sessions = stack.enter_context(Database(config.database))
        if not (link := config.referee):  # `view` writes nothing to what it shows
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="barpoint-"))
            scratch = Database(str(Path(folder, "sessions.db")), create=True, durable=False)
            for_sessions = stack.enter_context(scratch)
        sessions, runs_a_contest = Sessions(for_sessions), bool(link and link.runs_a_contest)
        visitors = Visitors(Tokens(database), sessions, config)
        calls = RefereeCalls(link)
        contest = PublicContest(database, calls if runs_a_contest else None)
        groups = (
            stack.enter_context(contextlib.closing(MatchRoutes(database, visitors))),
            AnalysisRoutes(database, visitors),
            SessionRoutes(visitors, calls, contest, config),
            ContestRoutes(database, visitors, calls, contest, runs_a_contest=runs_a_contest),
            SeatRoutes(visitors, calls),
        )
        yield [_route(handler, visitors) for group in groups for handler in group.handlers()]


def _route(handler: Handler, visitors: Visitors) -> Route:
    async def guarded(request: Request) -> Response:
        if not (handler.is_open or await visitors.may_watch(request)):
            raise HTTPException(401, "this page is private: it needs a token")
        return await handler.answer(request)

    return Route(handler.path, guarded, methods=[handler.method])


def _checking_hosts(app: Starlette, config: WebConfig) -> ASGIApp:
    writable = [r for r in app.routes if isinstance(r, Route) and "POST" in (r.methods or ())]

    async def checking(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "localhost"), headers.get("origin", "")
        writes = scope["method"] == "POST" and any(r.matches(scope)[1] for r in writable)
        if config.on_loopback and (fault := fault_in_host(host, config.hosts)):
            await JSONResponse({"error": fault}, 421)(scope, receive, send)
        elif writes and (fault := fault_in_origin(origin, host, config.hosts)):
            await JSONResponse({"error": fault}, 403)(scope, receive, send)
        else:
            await app(scope, receive, send)

    return checking


def _uvicorn_config(app: ASGIApp, config: WebConfig) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        headers=_HEADERS,
        server_header=False,
        lifespan="off",
        ws="none",
        log_level="critical",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=0,  # event streams never end by themselves
        ssl_certfile=config.tls_cert or None,
        ssl_keyfile=config.tls_key or None,
    )


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, grpc.RpcError):
        error = as_http(error)
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    words = "the database cannot be used just now" if status == 503 else str(error)
    return JSONResponse({"error": words}, status)
