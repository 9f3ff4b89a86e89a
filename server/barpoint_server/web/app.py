"""The web server."""

import contextlib
import mimetypes
import socket
from functools import partial
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.reader import NotFoundError
from barpoint_server.store.tokens import Tokens, hash_of
from barpoint_server.web.process import WebConfig
from barpoint_server.web.routes import Api

MOST_CONNECTIONS = 1000
_STATUSES = {NotFoundError: 404, InputError: 400, StoreError: 503, LogError: 500}
_HEADERS = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "private, no-cache"),
]


def serve_page(config: WebConfig, listener: socket.socket) -> None:
    """Serve until interrupted."""
    with Database(config.database) as database:
        may_watch = partial(_may_watch, Tokens(database), config.admin_token)
        with contextlib.closing(Api(database, may_watch if config.private else None)) as api:
            uvicorn.Server(_uvicorn_config(api, config)).run([listener])


def _may_watch(tokens: Tokens, admin_token: str, token: str) -> bool:
    return hash_of(token) in (*tokens.hashes().values(), hash_of(admin_token))


def _uvicorn_config(api: Api, config: WebConfig) -> uvicorn.Config:
    mimetypes.add_type("text/javascript", ".js")  # some systems' tables have it wrong
    page = Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    handlers = dict.fromkeys((*_STATUSES, HTTPException), _explain)
    return uvicorn.Config(
        Starlette(routes=[*api.routes(), page], exception_handlers=handlers),
        headers=_HEADERS,
        server_header=False,
        lifespan="off",
        log_level="critical",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=0,  # event streams never end by themselves
        ssl_certfile=config.tls_cert or None,
        ssl_keyfile=config.tls_key or None,
    )


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    words = "the database cannot be read just now" if status == 503 else str(error)
    return JSONResponse({"error": words}, status)
