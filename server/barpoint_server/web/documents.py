"""What the page is told, as JSON documents. These functions block."""

import time
from collections.abc import Sequence
from typing import Any

from barpoint.v1 import event_pb2, match_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.replay import LogError, check_timestamps, replay
from barpoint_referee.match.results import make_public
from barpoint_referee.match.terms import terms_from
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.text.json_form import to_dict
from barpoint_referee.text.narration import describe, describe_end
from barpoint_server.store.reader import MatchReader, Selection

Document = dict[str, Any]

LIVE_BOARDS = 12
_EVENTS_BACK = 12  # enough to find a position behind passes, rolls and reconnections


def summary(match: match_pb2.Match) -> Document:
    """A match in a list."""
    ended = match.HasField("ended")
    make_public(match.ended)
    outcome = describe_end(match.started.bots, match.ended) if ended else ""
    return {**to_dict(match), **_look(match.started), "outcome": outcome}


def events_for_anyone(
    reader: MatchReader, match_id: str, after: int = 0, limit: int | None = None
) -> tuple[list[event_pb2.Event], bool]:
    """As `MatchReader.public_events`, and without a bot's private text."""
    events, ended = reader.public_events(match_id, after, limit)
    if events:
        make_public(events[-1].match_ended)
    return events, ended


def entries(events: Sequence[event_pb2.Event], started: event_pb2.MatchStarted) -> list[Document]:
    """Each event, with its words, and with its position as text from each seat."""
    notation = terms_from(started).variant.notation
    made = []
    for event in events:
        entry = {"event": to_dict(event), "text": describe(event, started, comment=False)}
        if event.HasField("acted") or event.HasField("game_started"):
            holder = event.acted if event.HasField("acted") else event.game_started
            position = wire.position_from(holder.position)
            texts = [notation.write(position), notation.write(position.swapped())]
            from_seat_1 = event.acted.seat or event.game_started.first_seat
            entry["positions"] = texts[::-1] if from_seat_1 else texts
        made.append(entry)
    return made


def whole_match(events: Sequence[event_pb2.Event]) -> Document:
    """A log so far, with whether it verifies once it has ended."""
    started, check = events[0].match_started, None
    if events[-1].HasField("match_ended"):
        try:
            check_timestamps(events, replay(events))
            check = {"ok": True, "fault": ""}
        except LogError as error:
            check = {"ok": False, "fault": f"event {error.seq}: {error.fault}"}
    document = {"match_id": events[0].match_id, **_look(started), "check": check}
    return {**document, "entries": entries(events, started)}


def turn(reader: MatchReader, match_id: str) -> Document | None:
    """Who is to act in a running match, and since when. Only the rules can say."""
    events, _ = reader.public_events(match_id, 0)
    try:
        match = replay(events)
    except LogError:
        return None
    if match.decision is None:
        return None
    seat, prompted_at = match.decision.seat, events[match.decision.seq - 1].at
    return {
        "seq": match.seq,
        "seat": seat,
        "time_left_ms": match.clocks[seat].time_left(0),
        "waited_ms": max(0, round(1000 * time.time()) - prompted_at.ToMilliseconds()),
    }


def live(reader: MatchReader) -> Document:
    """The newest running matches, and a number that changes whenever one starts or ends."""
    version = reader.feed_end()
    page = reader.page(Selection(ending=0), LIVE_BOARDS)
    boards = []
    for match in page.matches:
        recent = reader.latest_events(match.match_id, _EVENTS_BACK)
        for event in recent:  # it may have ended since the list was read
            make_public(event.match_ended)
        boards.append({**summary(match), "recent": [to_dict(event) for event in recent]})
    return {"version": version, "matches": boards, "more": page.next_before is not None}


def _look(started: event_pb2.MatchStarted) -> Document:
    variant = VARIANTS[started.variant]
    clock = str(wire.clock_from(started.clock))
    return {"title": variant.title, "course": variant.course.value, "clock": clock}
