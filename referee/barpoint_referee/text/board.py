"""A position drawn in plain text. Seat 0 is X and seat 1 is O."""

from collections.abc import Sequence

from barpoint_referee.rules.game import Crawford, Stakes
from barpoint_referee.rules.position import Position, Side
from barpoint_referee.rules.variant import Course
from barpoint_referee.text.narration import printable

MARKS = "XO"
_STACK_HEIGHT = 5
_FIRST_NOTE_ROW = 3  # notes stand beside the board, so that it still fits a small terminal


def draw_board(
    course: Course, position: Position, seat: int, bots: Sequence[str], stakes: Stakes | None = None
) -> list[str]:
    """The lines of a board, for a position as `seat` sees it."""
    marks = (MARKS[seat], MARKS[1 - seat])
    draw = _draw_quarters if course is Course.SHARED else _draw_points
    sides = position.swapped() if seat else position
    width = max(len(printable(name)) for name in bots)
    lines = draw(position, marks)
    for row, note in enumerate(_stakes_notes(stakes) if stakes else [], start=_FIRST_NOTE_ROW):
        lines[row] += f"  {note}"
    return lines + [
        f"  {mark}  {printable(name):<{width}}  {_waiting(side)}".rstrip()
        for mark, name, side in zip(MARKS, bots, sides, strict=True)
    ]


def _stakes_notes(stakes: Stakes) -> list[str]:
    notes = []
    if stakes.points:
        first, second = stakes.score
        notes.append(f"Score: {MARKS[0]} {first}, {MARKS[1]} {second}, to {stakes.points}")
    if stakes.crawford is Crawford.THIS_GAME:
        notes.append("Crawford game: no doubling")
    elif cube := stakes.cube:
        where = "in the centre" if cube.owner is None else f"owned by {MARKS[cube.owner]}"
        notes.append(f"Cube: {cube.value}, {where}")
    return notes


def _waiting(side: Side) -> str:
    counts = (("to enter", side.reserve), ("on the bar", side.bar), ("off", side.off))
    notes = [f"{count} {place}" for place, count in counts if count]
    return ", ".join([*notes, "scored last"] if side.scored_last else notes)


def _draw_quarters(position: Position, marks: tuple[str, str]) -> list[str]:
    """Four rows of six, so that a wall is built straight down a column."""
    lines = ["     " + "".join(f"{column:^5}" for column in range(1, 7)).rstrip()]
    lines.append("    ┌" + "─" * 30 + "┐")
    for row, quarter in enumerate("ABCD"):
        cells = (
            marks[0] * position.you[point] + marks[1] * position.opponent[point] or "·"
            for point in range(6 * row + 1, 6 * row + 7)
        )
        lines.append(f"  {quarter} │" + "".join(f"  {cell:<3}" for cell in cells) + "│")
    return [*lines, "    └" + "─" * 30 + "┘"]


def _draw_points(position: Position, marks: tuple[str, str]) -> list[str]:
    """The usual board, with the viewer's home at the bottom right and both seats' numbers."""
    top, bottom = range(13, 25), range(12, 0, -1)

    def line(left: str, edge: str, cells: list[str]) -> str:
        halves = ("".join(f"{cell:>2} " for cell in half) for half in (cells[:6], cells[6:]))
        return f"  {left} {edge}{edge.join(halves)}{edge}".rstrip()

    def numbers(points: range) -> list[str]:
        return [
            line(marks[0], " ", [str(point) for point in points]),
            line(marks[1], " ", [str(25 - point) for point in points]),
        ]

    def stacks(points: range) -> list[str]:
        return [
            line(" ", "│", [_stack_cell(position, marks, point, height) for point in points])
            for height in range(1, _STACK_HEIGHT + 1)
        ]

    return [
        *reversed(numbers(top)),
        f"    ┌{'─' * 18}┬{'─' * 18}┐",
        *stacks(top),
        line(" ", "│", [""] * 12),
        *reversed(stacks(bottom)),
        f"    └{'─' * 18}┴{'─' * 18}┘",
        *numbers(bottom),
    ]


def _stack_cell(position: Position, marks: tuple[str, str], point: int, height: int) -> str:
    yours, theirs = position.you[point], position.opponent[25 - point]
    count = yours or theirs
    if count < height:
        return "·" if height == 1 else ""
    if height == _STACK_HEIGHT and count > height:
        return str(count)
    return marks[0] if yours else marks[1]
