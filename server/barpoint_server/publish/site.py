"""Writing a site."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError
from barpoint_referee.text.json_form import to_line
from barpoint_server.files.jsonl import write_log
from barpoint_server.publish.figures import Figures, finished_result, log_path, replay_path
from barpoint_server.publish.folder import new_site
from barpoint_server.publish.manifest import is_plain
from barpoint_server.publish.snapshot import Snapshot
from barpoint_server.store.database import Database
from barpoint_server.web.files import POLICY, STATIC

_CHARSET = '<meta charset="utf-8" />'
_CHANGES_TO_THE_PAGE = {
    '<html lang="en">': '<html lang="en" data-published>',
    # A plain file server sends no such header.
    _CHARSET: f'{_CHARSET}\n    <meta http-equiv="Content-Security-Policy" content="{POLICY}" />',
    '<div id="page">': (
        '<div id="page"><p class="unstarted">This site needs a web server. To read a copy, run '
        "<code>python3 -m http.server --bind 127.0.0.1</code> in its folder.</p>"
    ),
}


class Published(NamedTuple):
    """Its fields are keys of `--json`."""

    matches: int
    fingerprint: str


def publish(database: Database, folder: Path, tournament: str = "") -> Published:
    """It works while a server writes. Raises InputError."""
    snapshot, matches = Snapshot(database, tournament), 0
    figures = Figures(snapshot.record)
    with new_site(folder) as site:
        for path, data in _page_files():
            site.write(path, data)
        try:
            for log in snapshot.logs():
                match_id, replay = log[0].match_id, figures.add(log, finished_result(log))
                site.write(log_path(match_id), _lines(*write_log(log)))
                site.write(replay_path(match_id), _lines(to_line(replay)))
                matches += 1
        except LogError as fault:
            raise InputError(f"nothing is published, as a log does not verify: {fault}") from None
        for path, document in (*snapshot.documents.items(), *figures.totals()):
            site.write(path, _lines(to_line(document)))
        return Published(matches, site.finish())


def _page_files() -> Iterator[tuple[str, bytes]]:
    for file in STATIC.rglob("*"):
        path = file.relative_to(STATIC).as_posix()
        if path == "index.html":
            yield path, _published_page(file.read_text("utf-8")).encode()
        elif file.is_file() and is_plain(path) and not path.endswith(".d.ts"):
            yield path, file.read_bytes()


def _published_page(html: str) -> str:
    for old, new in _CHANGES_TO_THE_PAGE.items():
        assert html.count(old) == 1, f"index.html must have {old} once"
        html = html.replace(old, new)
    return html


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
