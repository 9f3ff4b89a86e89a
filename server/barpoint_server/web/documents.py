"""What the page is told, as JSON documents. These functions block."""

import time
from collections.abc import Sequence
from typing import Any

from barpoint.v1 import event_pb2, game_pb2, match_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.replay import LogError, check_timestamps, replay
from barpoint_referee.match.results import crashed_seat, make_public
from barpoint_referee.match.terms import terms_from
from barpoint_referee.rules.variant import Variant
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.text.json_form import to_dict
from barpoint_referee.text.narration import describe, describe_clock, describe_end
from barpoint_server.store.match_counts import MatchCounts
from barpoint_server.store.reader import MatchReader, Selection

Document = dict[str, Any]

ENDINGS = {wire.ending_name(ending): ending for ending in game_pb2.Ending.values() if ending}
LIVE_BOARDS = 12
_CUT_SHORT = (game_pb2.ENDING_TIMEOUT, game_pb2.ENDING_CRASHED, game_pb2.ENDING_ABORTED)
_EVENTS_BACK = 12  # enough to find a position behind passes, rolls and reconnections


def index(tournaments: Sequence[str]) -> Document:
    """What there is to choose from."""
    variants = {name: variant.title for name, variant in VARIANTS.items()}
    return {"variants": variants, "endings": [*ENDINGS], "tournaments": tournaments}


def game_of(variant: Variant) -> Document:
    """How it looks and is played, with the rule options that are not at their defaults."""
    chosen = {k: value for k, value in variant.rules.items() if value != variant.options[k].default}
    look = {"title": variant.title, "course": variant.course.value}
    return {**look, "guide": variant.guide(), "options": chosen}


def summary(match: match_pb2.Match, rulings: Sequence[Document] = ()) -> Document:
    """A match in a list."""
    ended = match.HasField("ended")
    make_public(match.ended)
    outcome = describe_end(match.started.bots, match.ended) if ended else ""
    return {**to_dict(match), **_look(match.started), "outcome": outcome, "rulings": rulings}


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
    variant = terms_from(started).variant
    notation = variant.notation
    made = []
    for event in events:
        entry = {"event": to_dict(event), "text": describe(event, started, comment=False)}
        if event.HasField("acted") or event.HasField("game_started"):
            holder = event.acted if event.HasField("acted") else event.game_started
            position = wire.position_from(holder.position)
            texts = [notation.write(position), notation.write(position.swapped())]
            from_seat_1 = event.acted.seat or event.game_started.first_seat
            entry["positions"] = texts[::-1] if from_seat_1 else texts
            remark = variant.remark_on_action(event.acted.action, position)
        else:
            remark = variant.remark_on_roll(event.rolled.dice)
        made.append(entry | {"remark": remark} if remark else entry)
    return made


def whole_match(events: Sequence[event_pb2.Event], *, allow_imported: bool = False) -> Document:
    """A log so far, with whether it verifies once it has ended."""
    started, check, unanswered = events[0].match_started, None, None
    if events[-1].HasField("match_ended"):
        try:
            check_timestamps(events, replay(events, allow_imported=allow_imported))
            check, unanswered = {"ok": True, "fault": ""}, _unanswered(events)
        except LogError as error:
            check = {"ok": False, "fault": f"event {error.seq}: {error.fault}"}
    return {
        "match_id": events[0].match_id,
        **_look(started),
        **game_of(terms_from(started).variant),
        "check": check,
        "unanswered": unanswered,
        "rulings": [],
        "rematch": None,
        "entries": entries(events, started),
    }


def _unanswered(events: Sequence[event_pb2.Event]) -> Document | None:
    """The decision that was open when a clock, its bot's crash or the host ended the match."""
    if events[-1].match_ended.ending not in _CUT_SHORT or events[0].match_started.imported:
        return None
    end = events[-2] if events[-2].HasField("game_ended") else events[-1]
    if (decision := replay(events[: end.seq - 1]).decision) is None:
        return None
    if crashed_seat(events[-1].match_ended) == 1 - decision.seat:  # it was still free to answer
        return None
    by_the_calendar = end.at.ToMilliseconds() - events[decision.seq - 1].at.ToMilliseconds()
    thinking_ms = end.game_ended.thinking_ms or max(0, by_the_calendar)
    return {"seq": end.seq, "seat": decision.seat, "thinking_ms": thinking_ms}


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


def live(reader: MatchReader, counts: MatchCounts) -> Document:
    """The newest running matches, and a number that changes whenever one starts or ends."""
    version = reader.feed_end()
    page = reader.page(Selection(ending=0), LIVE_BOARDS)
    boards = []
    for match in page.matches:
        recent = reader.latest_events(match.match_id, _EVENTS_BACK)
        for event in recent:  # it may have ended since the list was read
            make_public(event.match_ended)
        boards.append({**summary(match), "recent": [to_dict(event) for event in recent]})
    total = max(len(boards), counts.total(Selection(ending=0)))
    return {"version": version, "matches": boards, "more": total > len(boards), "total": total}


def _look(started: event_pb2.MatchStarted) -> Document:
    variant = VARIANTS[started.variant]
    return {
        "title": variant.title,
        "course": variant.course.value,
        "clock": describe_clock(started),
    }
