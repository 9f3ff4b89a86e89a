"""The matches of a `.mat` file as logs. The match machine checks each cell against the rules."""

import base64
import hashlib
from collections.abc import Sequence

from barpoint.v1 import event_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.imported import ImportedMatch
from barpoint_referee.match.replay import LogError
from barpoint_referee.rules.game import Crawford, Cube, Phase, Stakes
from barpoint_referee.rules.notation import write_dice
from barpoint_referee.rules.variants.backgammon import HIGHEST_CUBE
from barpoint_server.files.mat_text import Cell, Kind, WrittenGame, WrittenMatch, place

_ID_CHARACTERS = 12
_MARKS_OF_A_RESIGNED_MATCH = range(limits.MATCH_POINTS + 1, 10_000)  # Studio's, such as 2008
_RESULTS = (Kind.WIN, Kind.LOSS, Kind.RESIGNATION)


class MatError(LogError):
    """A play, a cube action or a score that the rules forbid. Its match has no log, so no id."""

    def __init__(self, path: str, game: int, line: int, fault: str) -> None:
        super().__init__("", 0, fault)
        self.game, self.line = game, line
        self._place = place(path, game, line)

    def __str__(self) -> str:
        return f"{self._place}: {self.fault}"


def import_match(written: WrittenMatch, path: str) -> list[event_pb2.Event]:
    """Raises MatError."""
    importer = _Importer(written)
    for game in written.games:
        try:
            importer.play(game)
        except InputError as error:
            raise MatError(path, game.number, importer.line, str(error)) from None
    return _with_an_id(importer.log())


class _Importer:
    """Give it each game. After an InputError, `line` is where the fault is."""

    def __init__(self, written: WrittenMatch) -> None:
        self.line = written.line
        self._names = written.games[0].names or ("", "")
        self._jacoby = written.tags.get("jacoby")
        rules = {"cube": "off"} if written.tags.get("cubelimit") == "1" else {}
        self._match = ImportedMatch("", _players(self._names), written.points, rules)

    def play(self, game: WrittenGame) -> None:
        self.line = game.line
        if not game.cells and (self._match.ended or game.names is None):
            return  # the heading of a game that never came
        self._check_heading(game)
        count = next((n for n, cell in enumerate(game.cells) if cell.kind in _RESULTS), None)
        turns = game.cells[:count]
        if not turns:
            self._match.start_game(None)
        for cell in turns:
            self._take_turn(cell, is_first=cell is turns[0], is_last=cell is turns[-1])
        self._end_game(game.cells[len(turns) :])

    def log(self) -> list[event_pb2.Event]:
        self._match.stop()
        return self._match.take_events()

    def _check_heading(self, game: WrittenGame) -> None:
        for name, first in zip(game.names or self._names, self._names, strict=True):
            if limits.folded(name) != limits.folded(first):
                raise InputError(f"{quoted(name)} is in the column of {quoted(first)}")
        if self._match.ended:
            raise InputError(f"the match is already over, at {_dashed(self._match.score)}")
        if game.score != self._match.score:
            raise InputError(
                f"the score is {_dashed(game.score)}, "
                f"but the games before it give {_dashed(self._match.score)}"
            )

    def _take_turn(self, cell: Cell, *, is_first: bool, is_last: bool) -> None:
        self.line = cell.line
        if cell.kind is Kind.ROLL:
            self._roll(cell, is_first)
            self._move(cell, is_last)
        elif is_first:
            raise InputError("a game must open with a roll")
        elif cell.kind is Kind.DOUBLE:
            self._double(cell)
        else:
            self._match.check_turn(cell.seat, Phase.ANSWER_CUBE)
            self._match.act(cell.seat, "take" if cell.kind is Kind.TAKE else "drop")

    def _roll(self, cell: Cell, is_first: bool) -> None:
        match, high, low = self._match, max(cell.dice), min(cell.dice)
        if is_first:
            match.start_game((low, high) if cell.seat else (high, low))
            return
        if match.game.phase is Phase.OFFER_CUBE:
            match.act(cell.seat, "roll")
        match.roll(cell.seat, (high, low))

    def _move(self, cell: Cell, is_last: bool) -> None:
        """The last roll of a game may be left unplayed, by one who resigns on seeing it."""
        match, roll = self._match, write_dice(cell.dice)
        name = match.lineup.bots[cell.seat]
        if match.decision is None or match.game.phase is not Phase.MOVE:  # so it was passed
            if cell.play:
                raise InputError(f"{name} has no legal play of {roll}, but has {quoted(cell.play)}")
        elif cell.play:
            try:
                match.act(cell.seat, cell.play)
            except InputError as error:
                raise InputError(f"illegal play by {name}: {error}") from None
        elif not is_last:
            example = match.decision.actions.text(0)
            raise InputError(f"{name} does not move, but can play {roll}, as with {example}")

    def _double(self, cell: Cell) -> None:
        match = self._match
        match.check_turn(cell.seat, Phase.OFFER_CUBE, Phase.ROLL)
        stakes, name = match.game.stakes, match.lineup.bots[cell.seat]
        if match.game.phase is Phase.ROLL:
            raise InputError(f"{name} may not double: {_why_no_double(stakes, cell.seat)}")
        if cell.number not in (None, 2 * stakes.cube_value):
            raise InputError(f"{name} doubles to {cell.number}, with a cube of {stakes.cube_value}")
        match.act(cell.seat, "double")

    def _end_game(self, cells: Sequence[Cell]) -> None:
        by_kind: dict[Kind, Cell] = {}
        for cell in cells:
            self.line = cell.line
            if cell.kind not in _RESULTS or by_kind.setdefault(cell.kind, cell) is not cell:
                raise InputError("the game goes on after its result")
        result = self._match.game.result
        if stated := [by_kind[kind] for kind in (Kind.WIN, Kind.LOSS) if kind in by_kind]:
            first, *others = map(self._result_in, stated)
            if others not in ([], [first]):
                raise InputError("`Wins` and `Losses` do not give the same result")
            self._match.win_game(*first)
        elif result and result.winner is not None:
            self._match.win_game(result.winner, result.points)
        elif cells:
            raise InputError("a resignation needs its worth: add a line such as `Wins 1 point`")
        else:
            self._match.leave_game()

    def _result_in(self, cell: Cell) -> tuple[int, int]:
        """The winner, and its points."""
        self.line = cell.line
        winner = cell.seat if cell.kind is Kind.WIN else 1 - cell.seat
        return winner, self._points_meant(winner, cell.number or 0)

    def _points_meant(self, winner: int, written: int) -> int:
        result, needed = self._match.game.result, self._match.points_needed(winner)
        if result is None:
            return needed if needed and written in _MARKS_OF_A_RESIGNED_MATCH else written
        if 0 < needed == written < result.points:  # capped
            return result.points
        is_single = self._jacoby == "on" and not needed and self._match.game.stakes.cube == Cube()
        worth = 1 if is_single else result.points
        if self._jacoby in ("on", "off") and written != worth:
            raise InputError(f"the game is worth {worth}, and not {written}")
        return written


def _why_no_double(stakes: Stakes, seat: int) -> str:
    if stakes.cube is None:
        return "the CubeLimit is 1"
    if stakes.crawford is Crawford.THIS_GAME:
        return "this is the Crawford game"
    if stakes.cube.owner == 1 - seat:
        return "the opponent owns the cube"
    if stakes.cube.value == HIGHEST_CUBE:
        return f"Barpoint's cube stops at {HIGHEST_CUBE}"
    return "a win at this cube already wins the match"


def _dashed(score: tuple[int, int]) -> str:
    return f"{score[0]}-{score[1]}"


def _players(names: tuple[str, str]) -> tuple[str, str]:
    """Two different names that a log can hold."""
    first, second = (
        name[: limits.NAME_CHARACTERS] if limits.folded(name) else f"Player {number}"
        for number, name in enumerate(names, start=1)
    )
    if limits.folded(first) != limits.folded(second):
        return first, second
    room = limits.NAME_CHARACTERS - len(" (1)")
    return f"{first[:room]} (1)", f"{second[:room]} (2)"


def _with_an_id(log: list[event_pb2.Event]) -> list[event_pb2.Event]:
    """It follows from the players and the games, however the file spells them."""
    started = log[0].match_started
    digest = hashlib.sha256(repr([started.points, *map(limits.folded, started.bots)]).encode())
    for event in log[1:]:
        digest.update(event.SerializeToString(deterministic=True))
    match_id = base64.b32encode(digest.digest()).decode().lower()[:_ID_CHARACTERS]
    for event in log:
        event.match_id = match_id
    return log
