"""A team's public record on the ladder, as the JSON document that its page is drawn from."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from barpoint_referee.contest.state import ContestState, Version, timestamp
from barpoint_referee.limits import folded
from barpoint_referee.match.wire import time_text
from barpoint_referee.stats.intervals import Estimate
from barpoint_referee.stats.ladder_ratings import LadderRatings, Rating
from barpoint_referee.stats.progress import rating_after
from barpoint_referee.text.standings_json import interval_fields

Document = dict[str, Any]

_POINTS = 60  # in the history of all a team's versions, beside each one's last
_FEWEST_MATCHES = 8  # before which an interval is too wide to draw
_OUTCOMES = {1.0: "wins", 0.5: "draws", 0.0: "losses"}


class RatedMatch(NamedTuple):
    """A result of the ladder, from one bot's side."""

    match_id: str
    version: int
    opponent: str
    opponent_version: int
    score: float


def record(
    name: str,
    state: ContestState,
    ratings: LadderRatings,
    matches: Sequence[RatedMatch],
    end_times: Callable[[list[str]], Mapping[str, str]],
) -> Document:
    """`matches` has all of the bot's, oldest first. `end_times` is asked only for a few."""
    counted = [each for each in matches if state.counts(each.match_id, name, each.opponent)]
    versions = [version for version in state.versions_of(name) if version.works]
    points = list(_history(versions, state, ratings, counted))
    times, active = end_times([match.match_id for match, _ in points]), state.active.get(name)
    return {
        "name": name,
        "baseline": name in state.plan.baselines,
        "withdrawn": name in state.withdrawn,
        "version": active and active.number,
        "versions": [_version(version, ratings.of(version.id)) for version in versions],
        "history": [
            {"at": times[match.match_id], "version": match.version} | interval_fields("elo", elo, 1)
            for match, elo in points
        ],
        "opponents": _by_opponent(counted, active.number if active else 0),
    }


def _version(version: Version, rating: Rating | None) -> Document:
    return {
        "version": version.number,
        "digest": version.digest or None,
        "at": time_text(timestamp(version.at_ms)),
        **interval_fields("elo", rating and rating.elo, 1),
        "matches": rating.matches if rating else 0,
    }


def _history(
    versions: Sequence[Version],
    state: ContestState,
    ratings: LadderRatings,
    matches: Sequence[RatedMatch],
) -> Iterator[tuple[RatedMatch, Estimate]]:
    """Each version's rating after some of its matches, in the order of play."""
    known = {key: ratings.of(version.id) for key, version in state.numbered.items()}
    own: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for index, match in enumerate(matches):
        if opponent := known.get((match.opponent, match.opponent_version)):
            own[match.version].append((index, opponent.elo.value))
    step, points = math.ceil(len(matches) / _POINTS), {}
    for version in versions:
        rating, played = known[version.bot, version.number], own[version.number]
        if rating and played:
            indices, opponents = zip(*played, strict=True)
            scores = np.array([matches[index].score for index in indices])
            counts = [*range(max(step, _FEWEST_MATCHES), len(played), step), len(played)]
            is_anchor = version.id == ratings.anchor
            elos = rating_after(counts, np.array(opponents), scores, rating.elo)
            for count, elo in zip(counts, elos, strict=True):
                points[indices[count - 1]] = rating.elo if is_anchor else elo
    return ((matches[index], points[index]) for index in sorted(points))


def _by_opponent(matches: Sequence[RatedMatch], active: int) -> list[Document]:
    """Of all its versions, and under `active` of the one that plays now."""
    counts: dict[str, Counter[tuple[bool, float]]] = defaultdict(Counter)
    for match in matches:
        counts[match.opponent][match.version == active, match.score] += 1
    return [
        {
            "name": opponent,
            **{key: own[True, score] + own[False, score] for score, key in _OUTCOMES.items()},
            "active": {key: own[True, score] for score, key in _OUTCOMES.items()},
        }
        for opponent, own in sorted(counts.items(), key=lambda item: folded(item[0]))
    ]
