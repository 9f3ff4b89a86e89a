"""The names by which the page may be reached, and the origins from which it may be written to."""

import contextlib
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from barpoint_referee.errors import InputError, quoted
from barpoint_server.support.listening import Address

_HOST = re.compile(r"(?P<name>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")
_USUAL_PORTS = (":80", ":443")


def read_host(text: str) -> str:
    """NAME or NAME:PORT, as a browser sends it. The page's whole address will do too."""
    host = ""
    with contextlib.suppress(ValueError):
        host = urlsplit(text.strip() if "//" in text else f"//{text.strip()}").netloc
        host = host.lower().encode("idna").decode()
    if not _HOST.fullmatch(host):
        raise InputError(f"cannot read --web-host {quoted(text)}: write it as contest.example.org")
    return _without_usual_port(host)


def fault_in_host(host: str, admitted: Sequence[str]) -> str:
    """For a page on loopback: any site can point its own name there, and read what answers."""
    name = _name_of(host)
    if Address(name, 0).is_loopback or name.endswith(".localhost"):
        return ""
    if name in map(_name_of, admitted):
        return ""
    return f"this page does not answer to {quoted(host)}: {_cure(host)}"


def fault_in_origin(origin: str, host: str, admitted: Sequence[str]) -> str:
    """For a write. A browser sends its cookies along whichever page asks for one."""
    source = _without_usual_port(origin.lower().partition("://")[2])
    if not source:
        return "a write must come from the page itself, and say so in its Origin header"
    if source in (_without_usual_port(host.lower()), *admitted):
        return ""
    return f"a write from {quoted(origin)} is refused, as that is not this page: {_cure(source)}"


def _cure(host: str) -> str:
    named = host.lower() if _HOST.fullmatch(host.lower()) else "NAME"
    return f"if that is your proxy, start Barpoint with --web-host {named}"


def _name_of(host: str) -> str:
    found = _HOST.fullmatch(host.lower())
    return found["name"].removesuffix(".") if found else ""


def _without_usual_port(host: str) -> str:
    return host.rpartition(":")[0] if host.endswith(_USUAL_PORTS) else host
