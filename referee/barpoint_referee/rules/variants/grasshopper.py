"""Grasshopper: both seats hop through four quarters, and score by bearing off walls."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

from barpoint_referee.errors import IllegalActionError, InputError, UnreadableActionError, quoted
from barpoint_referee.rules.game import DRAW, Game, GameResult, Phase, Stakes
from barpoint_referee.rules.notation import STEP_MARK, Notation
from barpoint_referee.rules.position import OFF, POINTS, RESERVE, SCORED_LAST, Position, Side
from barpoint_referee.rules.variant import (
    Actions,
    CheckerMove,
    Course,
    Option,
    PartialAction,
    Variant,
    check_pick,
)

A, B, C, D = (range(first, first + 6) for first in (1, 7, 13, 19))
WALL = 2
OUT = -1  # the target of a discard

_POINT_NAMES = {point: f"{'ABCD'[(point - 1) // 6]}{(point - 1) % 6 + 1}" for point in POINTS}
_NAMES = {RESERVE: "in", **_POINT_NAMES, OFF: "off", OUT: "out"}
_PLACES = {name.lower(): place for place, name in _NAMES.items()}
_NEXT_QUARTER = {point: ahead for here, ahead in ((A, B), (B, C), (C, D)) for point in here}


class Hops(Actions):
    """The actions of one turn, each a source and a target."""

    def __init__(self, position: Position, crown_builds_within_six: bool) -> None:
        self._position = position
        self._crown_builds_within_six = crown_builds_within_six
        self._hops = self._list()

    def __len__(self) -> int:
        return len(self._hops)

    def text(self, index: int) -> str:
        source, target = self._hops[index]
        return f"{_NAMES[source]}/{_NAMES[target]}"

    def outcome(self, index: int) -> Position:
        source, target = self._hops[index]
        you, opponent = bytearray(self._position.you), self._position.opponent
        moved = WALL if target == OFF else 1
        you[source] -= moved
        you[OFF if target == OUT else target] += moved
        if target == OFF:
            you[SCORED_LAST] = True
            opponent = Side(opponent[:SCORED_LAST] + b"\0")
        return Position(Side(you), opponent)

    def find(self, text: str) -> int:
        names = STEP_MARK.split("".join(text.lower().split()))
        places = [_PLACES.get(name) for name in names]
        match places:
            case [int(source), int(target)] if source not in (OFF, OUT) and target != RESERVE:
                if (source, target) in self._hops:
                    return self._hops.index((source, target))
                fault = self._fault(source, target)
                raise IllegalActionError(f"{_NAMES[source]}/{_NAMES[target]} {fault}")
        raise UnreadableActionError(
            f"cannot read the action {quoted(text)}: write it as in/A3, A3/B5, D2/off or D2/out"
        )

    def build(self, picks: Sequence[int]) -> PartialAction:
        choices = [
            CheckerMove(source, max(target, OFF), self.text(index))
            for index, (source, target) in enumerate(self._hops)
        ]
        built = PartialAction(self._position, [], choices, None)
        for pick in picks:
            index = check_pick(pick, built.choices)
            built = PartialAction(self.outcome(index), [choices[index]], [], index)
        return built

    def _list(self) -> list[tuple[int, int]]:
        you, opponent = self._position
        hops = [(RESERVE, p) for p in A if not you[p] and not opponent[p]] if you.reserve else []
        for source, quarter in _NEXT_QUARTER.items():
            if not you[source]:
                continue
            wall = self._wall_in_the_way(source, quarter[-1])
            for target in range(quarter.start, wall or quarter.stop):
                if you[target] == 1:
                    if self._may_build(source, target):
                        hops.append((source, target))
                elif not you[target] and not opponent[target]:
                    hops.append((source, target))
        hops += [(point, OFF) for point in D if you[point] == WALL]
        if _is_stranded(you):
            hops += [(point, OUT) for point in D if you[point]]
        return hops

    def _wall_in_the_way(self, source: int, target: int) -> int | None:
        you, opponent = self._position
        if you[source] == WALL:
            return None  # a crown crosses every wall
        for point in range(source + 1, target):
            if you[point] == WALL or opponent[point] == WALL:
                return point
        return None

    def _may_build(self, source: int, target: int) -> bool:
        if self._crown_builds_within_six and self._position.you[source] == WALL:
            return target - source <= 6
        return target - source == 6

    def _fault(self, source: int, target: int) -> str:
        """The rule that a hop breaks, given that it is not listed."""
        you = self._position.you
        if not you[source]:
            where = "left to enter" if source == RESERVE else f"on {_NAMES[source]}"
            return f"needs a checker of yours {where}"
        if target == OFF:
            return "bears off, which takes a wall of yours in quarter D"
        if target == OUT:
            return "discards, which takes a single checker in quarter D of a stranded seat"
        if source in D:
            return "moves a checker in quarter D, where checkers stay until they leave"
        quarter = _NEXT_QUARTER.get(source, A)
        if target not in quarter:
            return f"must land in quarter {_NAMES[quarter.start][0]}"
        return self._landing_fault(source, target)

    def _landing_fault(self, source: int, target: int) -> str:
        you, opponent = self._position
        if opponent[target]:
            return f"lands on {_NAMES[target]}, which the opponent holds"
        if source == RESERVE:
            return f"enters on {_NAMES[target]}, which is not empty"
        if you[target] == WALL:
            return f"would put a third checker on {_NAMES[target]}"
        if wall := self._wall_in_the_way(source, target):
            return f"crosses the wall on {_NAMES[wall]}"
        reach = "at most" if self._may_build(source, source + 1) else "exactly"
        return f"builds a wall from {target - source} points behind, and it must be {reach} six"


def _is_stranded(side: Side) -> bool:
    """Whether the seat's last checkers can never make a wall in D."""
    if side.in_game != 2:
        return side.in_game == 1
    singles = [point for point in (*C, *D) if side[point] == 1]
    return len(singles) == 2 and singles[1] in D and singles[1] - singles[0] != 6


class Grasshopper(Variant):
    """The rules of Grasshopper."""

    name = "grasshopper"
    title = "Grasshopper"
    options: ClassVar[Mapping[str, Option]] = {
        "checkers": Option("14", ("4", "6", "8", "10", "12", "14")),
        "crown_reach": Option("six", ("six", "within-six")),
    }
    notation = Notation(
        {RESERVE: "in", **_POINT_NAMES, SCORED_LAST: "scored"}, "in, A1 to D6, or scored"
    )
    course = Course.SHARED
    has_dice = False
    busiest_position = ("in:2 A1 A2 A3 A4 A5 A6 C1 C2 C3 C4 C5 C6 | in:14", None)

    def __init__(self, rules: Mapping[str, str]) -> None:
        super().__init__(rules)
        self.starting_side = Side.of({RESERVE: int(self.rules["checkers"])})

    def actions(self, game: Game) -> Actions:
        return Hops(game.position, self.rules["crown_reach"] == "within-six")

    def after_action(self, game: Game, actions: Actions, index: int) -> Game:
        before, position = game.position.you, actions.outcome(index)
        if before.scored_last and position.you.off == before.off + WALL:
            return game.finished(position, GameResult(game.seat, 1))
        return game.next_seat(position, Phase.MOVE)

    def after_pass(self, game: Game) -> Game:
        passed = game.next_seat(game.position, Phase.MOVE)
        return passed if self.actions(passed) else game.finished(game.position, DRAW)

    def win_points(self, position: Position, stakes: Stakes) -> int:
        return 1

    def guide(self) -> list[str]:
        reach = "at most" if self.rules["crown_reach"] == "within-six" else "exactly"
        return [
            f"Each side has {self.checkers} checkers, and there are no dice. Both travel the same "
            "way, through the quarters A, B, C and D. A turn enters one checker on an empty point "
            "of A, or hops one to any empty point of the next quarter.",
            "A checker that lands on one of its own, exactly six points ahead, builds a wall. The "
            "upper checker is the crown. A single checker cannot hop over a wall of either side. A "
            f"crown can, and it builds from {reach} six points behind.",
            "Bearing off a wall in D scores. Two scores in a row, with none of the opponent's "
            "between them, win. A side with no move is passed, and if neither has one the game is "
            "drawn.",
        ]

    def remark_on_action(self, text: str, after: Position) -> str:
        places = [_PLACES.get(name) for name in text.lower().split("/")]
        match places:
            case [int(), target] if target == OFF:
                return "bears off a wall, which scores: two scores in a row win"
            case [int(), target] if target == OUT:
                return "discards a stranded checker, which does not score"
            case [int(source), int(target)] if source in POINTS:
                was_crown, builds = after.you[source], after.you[target] == WALL
                remarks = [f"the crown leaves the wall on {_NAMES[source]}"] * bool(was_crown)
                return ", and ".join(remarks + [f"builds a wall on {_NAMES[target]}"] * builds)
        return ""

    def is_over(self, position: Position) -> bool:
        return False  # the winning score leaves the same marks as a first one

    def check_opening(self, position: Position) -> Position:
        game = self.before_a_turn(position)
        if not self.actions(game) and self.after_pass(game).result:
            raise InputError("the game is over in that position: neither side can act")
        return position

    def check(self, position: Position) -> None:
        you, opponent = position
        for point, name in _POINT_NAMES.items():
            if you[point] and opponent[point]:
                raise InputError(f"both sides have checkers on {name}")
            count = you[point] + opponent[point]
            if count > WALL:
                raise InputError(f"{name} has {count} checkers, and no point holds more than two")
            if count == WALL and point in A:
                raise InputError(f"{name} has a wall, and no wall can stand in quarter A")
        if you.scored_last and opponent.scored_last:
            raise InputError("only one side can have scored last")
        if any(side.scored_last and side.off < WALL for side in position):
            raise InputError("a side that has scored must have at least two checkers off")

    def estimate(self, position: Position) -> float:
        you, opponent = position
        return math.tanh((_prospects(you, opponent) - _prospects(opponent, you)) / 30)


def _prospects(side: Side, other: Side) -> float:
    """Roughly how many turns of useful work a seat has in hand towards two scores in a row."""
    unplaced = side[RESERVE] + sum(side[A.start : B.stop])
    prospects = min(sum(side[A.start : A.stop]), 2) + 2.0 * min(sum(side[B.start : B.stop]), 3)
    for point in D:
        behind = side[point - 6]
        if side[point] == WALL:
            prospects += 13
        elif side[point] and behind:
            prospects += 9.5
        elif side[point]:
            prospects += 4.2 if unplaced and not other[point - 6] else 1
        elif behind:
            prospects += 3 * behind + (0.5 if not other[point] else 0)
    if side[SCORED_LAST]:
        prospects = 1.5 * prospects + 11
    return prospects + 0.2 * side.in_game
