"""A log as a table with a row for each decision, and a row as a game again."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.errors import InputError, quoted, unknown
from barpoint_referee.match import wire
from barpoint_referee.match.notes import notes_in
from barpoint_referee.match.terms import terms_from
from barpoint_referee.match.walk import Step, walk
from barpoint_referee.rules.game import Crawford, Cube, Game, Phase, Stakes
from barpoint_referee.rules.notation import read_dice
from barpoint_referee.rules.variant import Variant
from barpoint_referee.rules.variants import make_variant

Row = dict[str, Any]

COLUMNS: Mapping[str, type] = {
    "match_id": str,
    "seq": int,
    "tournament": str,
    "variant": str,
    "rules": str,
    "game": int,
    "bot": str,
    "opponent": str,
    "seat": int,
    "kind": str,
    "position": str,
    "die_1": int,
    "die_2": int,
    "dice_named": bool,
    "match_points": int,
    "score": int,
    "opponent_score": int,
    "cube": int,
    "cube_owner": int,
    "crawford": str,
    "action": str,
    "action_index": int,
    "action_count": int,
    "position_after": str,
    "by_referee": bool,
    "thinking_ms": int,
    "comment": str,
    "value": float,
    "win_chance": float,
    "match_chance": float,
    "game_points": int,
    "game_ending": str,
    "match_score": float,
}
"""Each with the type of its cells, any of which may be empty."""

_KINDS = {phase.name.lower(): phase for phase in Phase if phase < Phase.ROLL}
_CRAWFORDS = {crawford.name.lower(): crawford for crawford in Crawford}


def decision_rows(events: Sequence[event_pb2.Event]) -> Iterator[Row]:
    """The log must be a sound one. The results are those that it has, whatever was ruled."""
    started, ended = events[0].match_started, events[-1].match_ended
    variant, number = terms_from(started).variant, 0
    game_ends = [event.game_ended for event in events if event.HasField("game_ended")]
    rules = " ".join(map("=".join, variant.rules.items()))
    for step in walk(events):
        number = step.event.game_started.number or number
        if step.before and step.actions:
            seat, acted = step.before.seat, step.event.acted
            yield {
                "match_id": step.event.match_id,
                "seq": step.event.seq,
                "tournament": started.tournament,
                "variant": variant.name,
                "rules": rules,
                "game": number,
                "bot": started.bots[seat],
                "opponent": started.bots[1 - seat],
                **_state_cells(variant, step.before),
                **_action_cells(variant, step, seat),
                **notes_in(acted)._asdict(),
                **_result_cells(seat, next(iter(game_ends[number - 1 :]), None), ended),
            }


def read_decision(row: Mapping[str, Any]) -> tuple[Variant, Game]:
    """The cells may be text, as from a CSV file, or what pandas or Arrow make of them."""
    cells = _Cells(row)
    rules = dict(rule.partition("=")[::2] for rule in cells.text("rules").split())
    variant, seat = make_variant(cells.text("variant"), rules), int(bool(cells.number("seat")))
    ours, theirs = cells.number("score"), cells.number("opponent_score")
    owner = cells.number("cube_owner") if cells.text("cube_owner") else None
    stakes = Stakes(
        cells.number("match_points"),
        (theirs, ours) if seat else (ours, theirs),
        cells.one_of("crawford", _CRAWFORDS),
        Cube(cells.number("cube"), owner) if cells.number("cube") else None,
    )
    phase, dice = cells.one_of("kind", _KINDS), None
    if phase is Phase.MOVE and variant.has_dice:
        dice = read_dice(f"{cells.number('die_1')}-{cells.number('die_2')}")
    position = variant.read_position(cells.text("position"))
    is_named = cells.text("dice_named").lower() in ("true", "1")
    return variant, Game(position, seat, phase, stakes, dice, is_named)


def _state_cells(variant: Variant, game: Game) -> Row:
    stakes, (first, second) = game.stakes, game.dice or (None, None)
    return {
        "seat": game.seat,
        "kind": game.phase.name.lower(),
        "position": variant.notation.write(game.position),
        "die_1": first,
        "die_2": second,
        "dice_named": game.dice_named,
        "match_points": stakes.points,
        "score": stakes.score[game.seat],
        "opponent_score": stakes.score[1 - game.seat],
        "cube": stakes.cube and stakes.cube.value,
        "cube_owner": stakes.cube and stakes.cube.owner,
        "crawford": stakes.crawford.name.lower(),
    }


def _action_cells(variant: Variant, step: Step, seat: int) -> Row:
    acted = step.event.acted
    return {
        "action": acted.action,
        "action_index": step.taken,
        "action_count": len(step.actions or ()),
        "position_after": variant.notation.write(step.after.seen_by(seat)),
        "by_referee": acted.by_referee,
        "thinking_ms": acted.thinking_ms,
    }


def _result_cells(seat: int, game: event_pb2.GameEnded | None, match: event_pb2.MatchEnded) -> Row:
    scores = {wire.WINS[seat]: 1.0, game_pb2.RESULT_DRAW: 0.5, wire.WINS[1 - seat]: 0.0}
    share = scores.get(game.result) if game else None
    return {
        "game_points": None
        if game is None or share is None
        else round(2 * share - 1) * game.points,
        "game_ending": game and wire.ending_name(game.ending),
        "match_score": scores.get(match.result),
    }


class _Cells:
    """A row's cells. They raise InputError."""

    def __init__(self, row: Mapping[str, Any]) -> None:
        as_dict = getattr(row, "_asdict", None)  # as pandas' itertuples gives it
        self._row = as_dict() if as_dict else row
        if not hasattr(self._row, "keys"):
            raise InputError(f"a row has its cells by name, and is not a {type(row).__name__}")

    def text(self, column: str) -> str:
        if column not in self._row:
            raise InputError(
                f"the row has no column {column}: give a whole row of the decisions' table, "
                "read with the separator that the file has"
            )
        text = str(self._row[column]).strip()
        return "" if text in ("None", "nan", "<NA>") else text

    def number(self, column: str) -> int:
        """An empty cell is 0. With one in its column, pandas has 3.0 for 3."""
        if not (text := self.text(column).removesuffix(".0") or "0").isdecimal():
            raise InputError(f"the row's {column} is {quoted(text)}, and not a whole number")
        return int(text)

    def one_of(self, column: str, choices: Mapping[str, Any]) -> Any:
        if (word := self.text(column).lower()) not in choices:
            raise unknown(column, word, choices)
        return choices[word]
