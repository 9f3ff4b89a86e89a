"""One HTML file that replays a match with the page's own viewer, and loads nothing."""

import base64
import hashlib
import posixpath
import re
from collections.abc import Iterator, Sequence

from barpoint.v1 import event_pb2
from barpoint_referee.text.json_form import to_line
from barpoint_server.store.analysis import Judged
from barpoint_server.web.analysis_document import analysis_document
from barpoint_server.web.documents import whole_match
from barpoint_server.web.files import STATIC

_START = "match/offline.js"
_STYLES = ("page.css", "board/board.css", "match/viewer.css")
_IMPORTED = re.compile(r'(?<= from ")\.[\w./-]+(?=";$)', re.MULTILINE)


def write_html(events: Sequence[event_pb2.Event], judged: Judged | None = None) -> Iterator[str]:
    imports, start = to_line({"imports": _modules(_START, {})}), f'import "{_START}";'
    style = "".join(map(_read, _STYLES))
    scripts = f"data: {_hash(imports)} {_hash(start)}"
    policy = f"default-src 'none'; img-src data:; script-src {scripts}; style-src {_hash(style)}"
    document = whole_match(events, allow_imported=True)
    document["analysis"] = judged and analysis_document(events, judged)
    match = to_line(document).replace("<", "\\u003c")  # so that no name ends the element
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
<script type="importmap">{imports}</script>
<script type="module">{start}</script>
</html>"""
    yield from page.split("\n")


def _modules(name: str, found: dict[str, str]) -> dict[str, str]:
    """A module and all that it imports, each as a data: address under its path from the top."""

    def from_the_top(relative: re.Match[str]) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative[0]))
        _modules(path, found)
        return path

    if name not in found:
        source = _IMPORTED.sub(from_the_top, _read(name)).encode()
        found[name] = f"data:text/javascript;base64,{base64.b64encode(source).decode()}"
    return found


def _read(name: str) -> str:
    return (STATIC / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
