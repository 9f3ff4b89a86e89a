"""The IDs that other backgammon programs give a position: GNU Backgammon's, and the XGID.

Seat 0 is GNU Backgammon's player 0, which is the top player of an XGID.
"""

import base64
import re
from typing import NamedTuple
from urllib.parse import unquote

from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.rules.game import Crawford, Cube, Dice, Game, Phase, Stakes
from barpoint_referee.rules.position import BAR, OFF, Position, Side

# An ID may be pasted under its labels, in quotes, or beside a board.
_PASTED_XGID = re.compile(r"(?<![-\w])[-a-pA-P]{26}(?::-?\w+){8,9}")
_LABELLED = r"(?i)\b{}[ _]?id[\s:=]+([^\s,;&]+)"
_POSITION_ID, _MATCH_ID = (re.compile(_LABELLED.format(word)) for word in ("positions?", "match"))
_LABEL = re.compile(r"(?i)^(gnu ?(bg|backgammon) ?)?id[\s:=]+")
_AROUND = "\"'`.=()<>\u2018\u2019\u201c\u201d"  # = is base64's padding
_LENGTHS = [14, 12]  # of a position ID and a match ID

_PLACES = range(1, BAR + 1)
_POSITION_BYTES, _MATCH_BYTES = 10, 9
_CENTRE = 3
_PLAYING = 1  # 0 is before a game, and anything higher is after it
_XGID = re.compile(
    r"(?:XGID=)?(?P<board>[-a-pA-P]{26}):(?P<cube>\d\d?):(?P<owner>-1|0|1):(?P<turn>-?1)"
    r":(?P<dice>00|[1-6]{2}|[DBR]):(?P<bottom>\d{1,5}):(?P<top>\d{1,5})"
    r":(?P<rules>[0-3]):(?P<points>\d{1,5})(?::\d\d?)?",
    re.ASCII,
)
_XGID_SEATS = {"-1": 0, "1": 1}


def find_id(text: str) -> str | None:
    """An XGID, or `POSITION_ID[:MATCH_ID]`. None if the text is not meant as an ID."""
    text = " ".join(unquote(text).split())  # an ID may come out of an address
    if xgid := _only(_PASTED_XGID, text):
        return xgid
    position_id, match_id = _only(_POSITION_ID, text), _only(_MATCH_ID, text)
    if position_id:
        return f"{position_id}:{match_id}" if match_id else position_id
    if match_id:
        raise InputError("a match ID has no checkers: give the position ID with it")
    if "|" in text:
        return None
    text = _LABEL.sub("", text.strip(_AROUND))
    parts = sorted((part.strip(_AROUND) for part in re.split(r"[\s:,]+", text)), key=len)[::-1]
    if list(map(len, parts)) == _LENGTHS:
        return ":".join(parts)
    return text.strip(_AROUND) if len(text.split()) == 1 or "xgid" in text.lower() else None


def _only(pattern: re.Pattern[str], text: str) -> str | None:
    found: set[str] = {each.strip(_AROUND) for each in pattern.findall(text)}
    if len(found) > 1:
        raise InputError("that holds the IDs of several positions: give one")
    return next(iter(found), None)


class _MatchFields(NamedTuple):
    """What a match ID holds, from its lowest bits up. The defaults are a new single game."""

    cube_log: int = 0
    cube_owner: int = _CENTRE
    on_roll: int = 0
    crawford_game: int = 0
    state: int = _PLAYING
    to_act: int = 0
    doubled: int = 0
    resignation: int = 0
    first_die: int = 0
    second_die: int = 0
    points: int = 0
    score_0: int = 0
    score_1: int = 0
    no_jacoby: int = 1


_WIDTHS = _MatchFields(4, 2, 1, 1, 3, 1, 1, 2, 3, 3, 15, 15, 15, 1)


def read_id(text: str, checkers: int) -> Game:
    """The game that an ID describes. With no dice and no double, it waits for a roll."""
    is_xgid = text.upper().startswith("XGID") or text.count(":") > 1
    return _game(*(_read_xgid if is_xgid else _read_gnubg_id)(text, checkers))


def write_position_id(position: Position) -> str:
    """GNU Backgammon's position ID, with `position.you` on roll."""
    bits = "".join("1" * side[place] + "0" for side in position.swapped() for place in _PLACES)
    return _encode(int(bits[: 8 * _POSITION_BYTES][::-1], 2), _POSITION_BYTES)


def write_id(game: Game) -> str:
    """GNU Backgammon's position ID and match ID of a game that is not over."""
    stakes, cube = game.stakes, game.stakes.cube or Cube()
    doubled = game.phase is Phase.ANSWER_CUBE
    on_roll = 1 - game.seat if doubled else game.seat
    dice = game.dice or (0, 0)
    fields = _MatchFields(
        cube_log=cube.value.bit_length() - 1,
        cube_owner=_CENTRE if cube.owner is None else cube.owner,
        on_roll=on_roll,
        crawford_game=stakes.crawford is Crawford.THIS_GAME,
        to_act=game.seat,
        doubled=doubled,
        first_die=max(dice),
        second_die=min(dice),
        points=stakes.points,
        score_0=stakes.score[0],
        score_1=stakes.score[1],
    )
    number = 0
    for value, width in zip(reversed(fields), reversed(_WIDTHS), strict=True):
        number = number << width | value % (1 << width)
    return f"{write_position_id(game.seen_by(on_roll))}:{_encode(number, _MATCH_BYTES)}"


def _read_gnubg_id(text: str, checkers: int) -> tuple[Position, _MatchFields]:
    position_id, colon, match_id = text.partition(":")
    bits = f"{_decode(position_id, _POSITION_BYTES, 'position ID'):080b}"[::-1]
    counts = [len(run) for run in bits.split("0")]  # a 1 for each checker, and a 0 ends a place
    if any(counts[2 * BAR :]):
        raise InputError(f"the position ID {quoted(position_id)} has checkers beyond the board")
    position = Position(_side(counts[BAR : 2 * BAR], checkers), _side(counts[:BAR], checkers))
    if not colon:
        return position, _MatchFields()
    number, values = _decode(match_id, _MATCH_BYTES, "match ID"), []
    for width in _WIDTHS:
        number, value = divmod(number, 1 << width)
        values.append(value)
    return position, _MatchFields(*values)


def _read_xgid(text: str, checkers: int) -> tuple[Position, _MatchFields]:
    found = _XGID.fullmatch(re.sub(r"(?i)^xgid=", "", text))
    if not found:
        raise InputError(
            f"cannot read the XGID {quoted(text)}: write 26 places, then "
            ":cube:owner:turn:dice:score:score:Crawford:points:limit"
        )
    if found["dice"] in ("B", "R"):
        raise InputError("the XGID has a beaver or a raccoon, which the rules do not allow")
    # The bottom player's letters are capitals, and its bar is last.
    board = found["board"]
    bottom = _side([ord(c) - ord("A") + 1 if c.isupper() else 0 for c in board[1:]], checkers)
    top = _side([ord(c) - ord("a") + 1 if c.islower() else 0 for c in board[-2::-1]], checkers)
    if board[0].isupper() or board[-1].islower():
        raise InputError("the XGID has a checker on the other side's bar")
    on_roll, points = _XGID_SEATS[found["turn"]], int(found["points"])
    first_die, second_die = map(int, found["dice"].replace("D", "00"))
    return Position(bottom, top) if on_roll else Position(top, bottom), _MatchFields(
        cube_log=int(found["cube"]),
        cube_owner=_XGID_SEATS.get(found["owner"], _CENTRE),
        on_roll=on_roll,
        crawford_game=points > 0 and found["rules"] == "1",  # for money, it is Jacoby and beavers
        doubled=found["dice"] == "D",
        first_die=first_die,
        second_die=second_die,
        points=points,
        score_0=int(found["top"]),
        score_1=int(found["bottom"]),
    )


def _game(position: Position, fields: _MatchFields) -> Game:
    if fields.state > _PLAYING:
        raise InputError("the ID is of a game that is over")
    if fields.resignation:
        raise InputError("the ID has an offer to resign, which the rules do not allow")
    dice = _dice(fields)
    game = Game(position, fields.on_roll, Phase.MOVE if dice else Phase.ROLL, _stakes(fields), dice)
    return game.next_seat(position, Phase.ANSWER_CUBE) if fields.doubled else game


def _dice(fields: _MatchFields) -> Dice | None:
    dice = (fields.first_die, fields.second_die)
    if not any(dice):
        return None
    if fields.doubled:
        raise InputError("the ID has both dice and a double to answer")
    for die in dice:
        limits.check_range(die, "a die in the ID", 1, 6)
    return dice


def _stakes(fields: _MatchFields) -> Stakes:
    points = limits.check_range(fields.points, "the ID's match length", 0, limits.MATCH_POINTS)
    # The running total of a money session has no bearing on its next game.
    score = (fields.score_0, fields.score_1) if points else (0, 0)
    if points and max(score) >= points:
        raise InputError(f"the ID's match is over: it stands at {score[0]}-{score[1]} to {points}")
    if fields.crawford_game and points - 1 not in score:
        raise InputError("the ID is of a Crawford game, but no side is one point short")
    crawford = Crawford.NOT_YET
    if any(score) and points - 1 in score:
        crawford = Crawford.THIS_GAME if fields.crawford_game else Crawford.PLAYED
    if fields.cube_owner not in (0, 1, _CENTRE):
        raise InputError("the ID's cube is neither in the centre nor with a side")
    owner = None if fields.cube_owner == _CENTRE else fields.cube_owner
    return Stakes(points, score, crawford, Cube(1 << fields.cube_log, owner))


def _side(counts: list[int], checkers: int) -> Side:
    """The side with these counts on its points from 1 to 24, and then on the bar."""
    if len(counts) < BAR or sum(counts) > checkers:
        raise InputError(f"a side in the ID has more than {checkers} checkers")
    return Side.of({OFF: checkers - sum(counts), **dict(enumerate(counts, start=1))})


def _encode(number: int, size: int) -> str:
    return base64.b64encode(number.to_bytes(size, "little")).decode().rstrip("=")


def _decode(text: str, size: int, what: str) -> int:
    length = len(_encode(0, size))
    if not re.fullmatch(f"[A-Za-z0-9+/]{{{length}}}", text):
        raise InputError(
            f"cannot read the {what} {quoted(text)}: it must be {length} letters, digits, + or /"
        )
    return int.from_bytes(base64.b64decode(text + "=" * (-length % 4)), "little")
