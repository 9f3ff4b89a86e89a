"""One HTML file that replays a match with the page's own viewer, and loads nothing."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from barpoint.v1 import event_pb2
from barpoint_referee.text.json_form import to_line
from barpoint_server.web.documents import whole_match

_STATIC = Path(__file__).with_name("static")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.-]+)";\n', re.MULTILINE)


def write_html(events: Sequence[event_pb2.Event]) -> Iterator[str]:
    script = "".join(_modules("offline.js", {}).values())
    style = "".join(_read(name) for name in ("page.css", "board.css", "viewer.css"))
    policy = (
        f"default-src 'none'; img-src data:; script-src {_hash(script)}; style-src {_hash(style)}"
    )
    match = to_line(whole_match(events)).replace("<", "\\u003c")  # so that no name ends the element
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Barpoint</title>
<style>{style}</style>
<main></main>
<script type="application/json" id="match">{match}</script>
<script type="module">{script}</script>
</html>"""
    yield from page.split("\n")


def _modules(name: str, found: dict[str, str]) -> dict[str, str]:
    """A module after all that it imports, as one scope: their top-level names must differ."""
    if name not in found:
        source = _read(name)
        for imported in _IMPORT.findall(source):
            _modules(imported, found)
        source = re.sub("^export ", "", _IMPORT.sub("", source), flags=re.MULTILINE)
        # In ASCII, so that the file is right whatever encoding stdout has.
        found[name] = re.sub(r"[^\x00-\x7f]", lambda c: f"\\u{{{ord(c[0]):x}}}", source)
    return found


def _read(name: str) -> str:
    return (_STATIC / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
