"""What the page is told of a contest, as JSON documents."""

from collections import defaultdict
from collections.abc import Sequence

from barpoint.v1 import contest_pb2
from barpoint_referee.contest.plan import plan_like
from barpoint_referee.text.contest_json import description
from barpoint_referee.text.json_form import to_dict
from barpoint_server.bots.folders.members import LITTER, MOST_BYTES, MOST_FILES
from barpoint_server.files.starter_bots import LANGUAGES
from barpoint_server.store.match_counts import Forfeits
from barpoint_server.web.documents import Document, game_of
from barpoint_server.web.markdown import nodes_of

_NOT_FOR_ANYONE = ("warnings", "teams_without_version", "open_challenges", "rulings")


def front_page(described: contest_pb2.GetContestResponse, ladder: Document) -> Document:
    terms = description(described)
    return {
        **{key: value for key, value in terms.items() if key not in _NOT_FOR_ANYONE},
        **game_of(plan_like(described.plan.ladder, []).terms.variant),
        "about_nodes": nodes_of(described.plan.about),
        "ladder": ladder["bots"],
        "final": ladder["final"],
        "rulings": ladder["rulings"],
        "starters": {language: starter_name(language) for language in LANGUAGES},
        # So that a folder's litter is left at home, and one that is too large is never read.
        "upload": {
            "bytes": described.plan.upload_bytes,
            "unpacked_bytes": MOST_BYTES,
            "files": MOST_FILES,
            "litter": LITTER.pattern,
        },
    }


def starter_name(language: str) -> str:
    return f"{language.replace('+', 'p')}-bot"


def for_the_host(
    described: contest_pb2.GetContestResponse,
    submissions: Sequence[contest_pb2.Submission],
    forfeits: Sequence[Forfeits],
) -> Document:
    """With each team's latest version and its active one, and not all that there have been."""
    latest = {each.team: each for each in submissions}
    active = {each.team: each for each in submissions if each.status == "active"}
    lost: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for bot, version, ending, matches in forfeits:
        if bot in active and active[bot].version == version:
            lost[bot][ending] += matches
    teams = [
        {
            "name": team,
            "latest": to_dict(version),
            "active": to_dict(active[team]) if team in active else None,
            "forfeits": lost.get(team, {}),
        }
        for team, version in latest.items()
    ]
    waiting = [to_dict(each) for each in submissions if each.status == "waiting"]
    final = described.final or None
    return {**description(described), "final": final, "teams": teams, "waiting": waiting}
