"""What the page's routes share: reading a request, and writing a response."""

import json
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from barpoint_referee.errors import InputError
from barpoint_referee.text.json_form import to_line

MOST_BODY_BYTES = 256 * 1024


class Handler(NamedTuple):
    """One method of one route."""

    method: str
    path: str
    answer: Callable[[Request], Awaitable[Response]]
    is_open: bool = False  # even on a private page


def json_response(document: object) -> Response:
    """A string is taken to be JSON already."""
    text = document if isinstance(document, str) else to_line(document)
    return Response(text, media_type="application/json")


def download(content: str | bytes, name: str, media_type: str) -> Response:
    plain = quote(name, safe="")
    form = f'filename="{name}"' if plain == name else f"filename*=UTF-8''{plain}"
    return Response(content, 200, {"content-disposition": f"attachment; {form}"}, media_type)


async def json_body(request: Request) -> dict[str, Any]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BODY_BYTES:
            raise HTTPException(413, f"a request may have {MOST_BODY_BYTES:,} bytes")
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise InputError("the request is not a JSON object")
    return document


def address_of(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def came_over_https(request: Request) -> bool:
    """Of a write, as the browser saw it: a proxy may have ended the TLS."""
    return request.headers.get("origin", "").startswith("https:")


def cookie_name(request: Request, stem: str) -> str:
    """A browser keeps one jar for all the ports of a machine, which may have several pages."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"barpoint_{stem}_{port}" if port.isascii() and port.isdigit() else f"barpoint_{stem}"


def set_cookie(request: Request, response: Response, stem: str, value: str, seconds: int) -> None:
    """No script can read it, and no other site can have it sent. With 0 seconds it is deleted."""
    name, secure = cookie_name(request, stem), came_over_https(request)
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="strict")
