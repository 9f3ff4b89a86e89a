"""A backgammon match in the `.mat` form that GNU Backgammon imports."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match import wire
from barpoint_referee.match.answers import RESIGN
from barpoint_referee.match.terms import lineup_from, terms_from
from barpoint_referee.text.narration import PLAYED_OUT

_NAME_CHARACTERS = 31
_COLUMN = 26
_CUBE_WORDS = {"take": " Takes", "drop": " Drops"}

_Cell = tuple[int, str]  # a seat, and what goes in its column


def write_mat(events: Sequence[event_pb2.Event]) -> Iterator[str]:
    """A log as lines. Raises InputError before the first if the form cannot hold the match."""
    match_id, started = events[0].match_id, events[0].match_started
    variant = terms_from(started).variant
    if not variant.fits_mat:
        raise InputError(
            f"match {match_id} is {variant.name}, and mat holds only standard backgammon: "
            "use --format jsonl or text"
        )
    if started.HasField("opening"):
        raise InputError(
            f"match {match_id} starts from a book's position, and mat holds only games from the "
            "usual start: use --format jsonl, text or html"
        )
    for event in events:
        _check_shape(event)
    games = _split_games(events)
    if not games:
        raise InputError(f"match {match_id} has no game to write: none was started")
    names = safe_names(lineup_from(started).bots)
    yield from _header(events, names)
    yield from ("", f" {started.points} point match")
    score = [0, 0]
    for number, game in enumerate(games, start=1):
        left, right = (f"{name} : {points}" for name, points in zip(names, score, strict=True))
        yield from ("", f" Game {number}", f" {left:<{_COLUMN + 4}}  {right}")
        for row, (left, right) in enumerate(_rows(game), start=1):
            yield _columns(f"{row:>3})", left, right)
        ended = next((e.game_ended for e in game if e.HasField("game_ended")), None)
        if ended and (winner := wire.winner_of(ended.result)) is not None:
            score[winner] += ended.points
            wins = f" Wins {ended.points} point{'' if ended.points == 1 else 's'}"
            yield _columns("", "", wins) if winner else _columns("", wins, "")


def safe_names(bots: Sequence[str]) -> tuple[str, str]:
    """Two different names that the importer reads back as they are written."""
    first, second = (_safe(name)[:_NAME_CHARACTERS] for name in bots)
    if first.lower() == second.lower():
        return f"{first[: _NAME_CHARACTERS - 2]}_0", f"{second[: _NAME_CHARACTERS - 2]}_1"
    return first, second


def _safe(text: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"[^A-Za-z0-9_.+-]", "_", "".join(letters)) or "_"


def _header(events: Sequence[event_pb2.Event], names: tuple[str, str]) -> Iterator[str]:
    """The only place where comments are safe, so what the games cannot say is said here."""
    started = events[0].match_started
    yield '; [Site "Barpoint"]'
    yield f'; [Match ID "{events[0].match_id}"]'
    if started.tournament:
        yield f'; [Event "{_safe(started.tournament)}"]'
    if not started.imported:
        yield f'; [EventDate "{events[0].at.ToDatetime():%Y.%m.%d}"]'
    if not (started.points or started.imported):  # which may have had the Jacoby rule
        yield '; [Jacoby "Off"]'
        yield '; [Beaver "Off"]'
        yield "; In GNU Backgammon, type `set jacoby off` before importing."
    if any(e.HasField("game_started") and not e.game_started.cube for e in events):
        yield '; [CubeLimit "1"]'
        yield "; Played without the cube."
    if started.random_opening:
        yield f"; Plays picked at random to open each game: {started.random_opening}."
    if started.max_decisions:
        yield f"; Decisions after which a game is drawn: {started.max_decisions}."
    if started.imported:
        yield "; Imported, with no proof of its dice."
    else:
        yield from _outcome(events, names)


def _outcome(events: Sequence[event_pb2.Event], names: tuple[str, str]) -> Iterator[str]:
    """The form has no draws: such a game just stops, and the importer goes on to the next."""
    started, ended = events[0].match_started, events[-1].match_ended
    if drawn := sum(e.game_ended.ending == game_pb2.ENDING_MAX_DECISIONS for e in events):
        yield f"; Drawn games, which stop with no winner and no points: {drawn}."
    if not events[-1].HasField("match_ended"):
        yield "; Unfinished."
    elif ended.result == game_pb2.RESULT_DRAW:
        yield "; The match is drawn."
    elif (winner := wire.winner_of(ended.result)) is None:
        yield f"; No result ({wire.ending_name(ended.ending)})."
    elif ended.ending not in PLAYED_OUT:
        yield f"; Won by {names[winner]} by forfeit ({wire.ending_name(ended.ending)})."
    elif max(ended.score, default=0) < started.points:
        yield f"; Won by {names[winner]}, who led after the last game allowed."


def _check_shape(event: event_pb2.Event) -> None:
    bad_roll = event.HasField("rolled") and len(event.rolled.dice) != 2
    if bad_roll or max(event.rolled.seat, event.acted.seat, event.passed.seat) > 1:
        raise InputError(
            f"match {event.match_id}, event {event.seq}: no match has such a seat or roll"
        )


def _split_games(events: Sequence[event_pb2.Event]) -> list[list[event_pb2.Event]]:
    games: list[list[event_pb2.Event]] = []
    for event in events:
        if event.HasField("game_started"):
            games.append([])
        if games:
            games[-1].append(event)
    return games


def _entries(game: Sequence[event_pb2.Event]) -> Iterator[_Cell]:
    """A roll that was never played is left out, and so is a double that was never answered.

    GNU Backgammon would make a forced play itself, and save the game as if the double was taken.
    """
    roll, cube = "", 1
    for event in game:
        acted = event.acted
        if event.HasField("rolled"):
            roll = _roll(event.rolled)
        elif event.HasField("passed"):
            yield event.passed.seat, roll
        elif acted.kind == game_pb2.PROMPT_KIND_MOVE and acted.action != RESIGN:
            yield acted.seat, f"{roll} {acted.action.replace('bar', '25').replace('off', '0')}"
        elif acted.action in _CUBE_WORDS:
            cube *= 2
            yield 1 - acted.seat, f" Doubles => {cube}"
            yield acted.seat, _CUBE_WORDS[acted.action]


def _roll(rolled: event_pb2.Rolled) -> str:
    return f"{max(rolled.dice)}{min(rolled.dice)}:"


def _rows(game: Sequence[event_pb2.Event]) -> list[list[str]]:
    rows: list[list[str]] = []
    # The importer cannot end an empty game, so one with no play gets its opening roll.
    opening = [(e.rolled.seat, _roll(e.rolled)) for e in game if e.rolled.opening]
    for seat, text in list(_entries(game)) or opening:
        if seat == 0 or not rows:
            rows.append(["", ""])
        rows[-1][seat] = text
    return rows


def _columns(label: str, left: str, right: str) -> str:
    # The importer finds the second column by the two spaces, however long the first is.
    # The padding stays even at the end: after a short line, it reads the rest of the one before.
    return f"{label:>4} {left:<{_COLUMN}}  {right}"
