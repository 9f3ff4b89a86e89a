"""The text of a `.mat` file as matches, games and cells, each with its line. It knows no rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.limits import MATCH_POINTS
from barpoint_referee.rules.game import Dice
from barpoint_server.support.text_files import name_of, split_lines, where


class Kind(Enum):
    """What a cell says. Each has the pattern of the words that begin one."""

    ROLL = r"(?P<first>\d)(?P<second>\d) ?:"
    DOUBLE = r"(?:re)?doubles\b(?: *(?:=+ ?>|to) *(?P<cube>\d{1,6}))?"
    TAKE = r"(?:takes|accepts)\b"
    DROP = r"(?:drops|passes|rejects)\b"
    BEAVER = r"(?:beavers?|raccoons?)\b.*"
    WIN = r"wins +(?P<won>\d{1,6})(?: +points?\b)?(?: +and the match)?"
    LOSS = r"loss?es +(?P<lost>\d{1,6})(?: +points?\b)?(?: +and the match)?"
    RESIGNATION = r"resign(?:s|ed)?\b(?: +(?:the|a|single|normal|game|match|(?:back)?gammon)\b)*"


class Cell(NamedTuple):
    """What one seat did in one row."""

    line: int
    seat: int
    kind: Kind
    number: int | None = None  # the cube after a double, or a result's points
    dice: Dice = (0, 0)
    play: str = ""  # empty if the roll was not played


@dataclass
class WrittenGame:
    """A game, from its heading to the next."""

    number: int
    line: int  # of its heading, and then of its score
    names: tuple[str, str] | None = None
    score: tuple[int, int] = (0, 0)
    cells: list[Cell] = field(default_factory=list)


@dataclass
class WrittenMatch:
    """A match, or with 0 points a money session."""

    points: int
    line: int
    tags: dict[str, str]  # in lower case
    games: list[WrittenGame] = field(default_factory=list)


_FLAGS = re.ASCII | re.IGNORECASE
_TAG = re.compile(r'; ?\[([\w ]+) "(.*)" ?\]', _FLAGS)
_SET_UP = re.compile(r"; ?set pos ?= ?(?!-b----E-C---eE---c-e----B-)", _FLAGS)  # XG's usual start
_LENGTH = re.compile(r"(\d{1,9}) points? match ?(?:[;#].*)?", _FLAGS)
_GAME = re.compile(r"game (\d{1,9}) ?(?:[;#].*)?", _FLAGS)
# A name may hold a colon and a number, so the usual spacing is tried first.
_FIRST_SCORES = [re.compile(rf"{colon} ?(\d{{1,9}}) ", _FLAGS) for colon in ("(?:^| ):", ":")]
_SECOND_SCORE = re.compile(r": ?(\d{1,9}) ?(?:[;#].*)?$", _FLAGS)
_ROW_NUMBER = re.compile(r" *\d+\)", _FLAGS)
_COMMENT = re.compile("[;#]")
_CELL = re.compile("|".join(rf"\b(?P<{kind.name}>{kind.value})" for kind in Kind), _FLAGS)
_NO_PLAY = re.compile(r"(?:can ?not|can't|no) move|\?+", _FLAGS)
_UNUSED_DIE = "0/0"
_RIGHT_COLUMN = 16  # left cells start by column 8, and right ones from 33 to 46


def is_mat(text: str) -> bool:
    """Whether it has a line that only a `.mat` file would."""
    lines = (_squeezed(line) for _, line in _lines(text))
    return any(form.fullmatch(line) for line in lines for form in (_TAG, _LENGTH, _GAME))


def parse_mat(text: str, path: str) -> list[WrittenMatch]:
    """Raises InputError at the first line that makes no sense."""
    parser = _Parser()
    for number, line in _lines(text):
        try:
            parser.read(number, line)
        except InputError as error:
            game = parser.game.number if parser.game else None
            raise InputError(f"{place(path, game, number)}: {error}") from None
    if not parser.matches:
        raise InputError(f"{name_of(path)} has no match: it needs a line such as `7 point match`")
    for match in parser.matches:
        if not (match.games and match.games[0].names):
            raise InputError(f"{where(path, match.line)}: the match has no game")
    return parser.matches


def place(path: str, game: int | None, line: int) -> str:
    return where(path, line) if game is None else f"{name_of(path)}, game {game}, line {line}"


class _Parser:
    """Give it each line that is not blank. It raises InputError."""

    def __init__(self) -> None:
        self.matches: list[WrittenMatch] = []
        self._tags: dict[str, str] = {}  # of the next match
        self._has_indents = False

    @property
    def game(self) -> WrittenGame | None:
        return self.matches[-1].games[-1] if self.matches and self.matches[-1].games else None

    def read(self, number: int, line: str) -> None:
        words, game = _squeezed(line), self.game
        self._has_indents |= line.startswith(" ")
        if _COMMENT.match(words) and not self._is_the_score(words):
            self._read_comment(words)
        elif length := _LENGTH.fullmatch(words):
            self._start_match(number, int(length[1]))
        elif heading := _GAME.fullmatch(words):
            self._start_game(number, int(heading[1]))
        elif game is None:
            if _ROW_NUMBER.match(line) and _CELL.search(line):  # other text up here is a title
                raise InputError("a row comes before any heading such as `Game 1`")
        elif game.names:
            if not self._has_indents and _CELL.match(line):
                raise InputError("the file has lost its indentation, which says whose line this is")
            game.cells += _cells(number, line)
        elif found := _names_and_score(words):
            game.line, (game.names, game.score) = number, found
        else:
            raise InputError(f"{quoted(words)} is not two names and scores, as in `Al : 0  Bo : 0`")

    def _is_the_score(self, words: str) -> bool:
        """Though it begins as a comment does, with a name such as `#1fan`."""
        is_due = self.game is not None and self.game.names is None
        return is_due and words[1:2] != " " and _names_and_score(words) is not None

    def _read_comment(self, words: str) -> None:
        if _SET_UP.match(words):
            raise InputError("it sets up a position, and only games from the usual start are read")
        if tag := _TAG.fullmatch(words):
            name, value = tag[1].lower(), tag[2].lower()
            if name == "variation" and value not in ("backgammon", "standard", ""):
                raise InputError(f"the variation is {quoted(tag[2])}, and only backgammon is read")
            before_its_games = self.matches and not self.game
            (self.matches[-1].tags if before_its_games else self._tags)[name] = value

    def _start_match(self, number: int, points: int) -> None:
        if points > MATCH_POINTS:
            raise InputError(f"a match is to at most {MATCH_POINTS:,} points, not {points:,}")
        self.matches.append(WrittenMatch(points, number, self._tags))
        self._tags = {}

    def _start_game(self, number: int, game_number: int) -> None:
        if not self.matches:
            raise InputError("a line such as `7 point match` must come before the first game")
        self.matches[-1].games.append(WrittenGame(game_number, number))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    for number, line in enumerate(split_lines(text), start=1):
        # Joined files have a BOM in the middle, and DOS ended a file with Ctrl-Z.
        line = line.strip("\ufeff\x1a").replace("\xa0", " ")
        if line.strip():
            yield number, line.expandtabs()


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _names_and_score(words: str) -> tuple[tuple[str, str], tuple[int, int]] | None:
    for form in _FIRST_SCORES:
        if (first := form.search(words)) and (second := _SECOND_SCORE.search(words, first.end())):
            names = words[: first.start()].strip(), words[first.end() : second.start()].strip()
            return names, (int(first[1]), int(second[1]))
    return None


def _cells(number: int, line: str) -> Iterator[Cell]:
    """Cells are found by their first words, since a full one may touch the next."""
    row = _COMMENT.split(line, maxsplit=1)[0]
    label = _ROW_NUMBER.match(row)
    starts = list(_CELL.finditer(row))
    ends = [*(start.start() for start in starts), len(row)]
    _check_nothing_in(row[label.end() if label else 0 : ends[0]])
    for index, (start, end) in enumerate(zip(starts, ends[1:], strict=True)):
        seat = int(index > 0 or start.start() >= _RIGHT_COLUMN)
        yield _cell(number, seat, start, _squeezed(row[start.end() : end]))


def _cell(number: int, seat: int, start: re.Match[str], rest: str) -> Cell:
    kind = Kind[start.lastgroup or ""]
    if kind is Kind.BEAVER:
        raise InputError("Barpoint's rules have no beavers")
    if kind is Kind.ROLL:
        dice = int(start["first"]), int(start["second"])
        play = " ".join(step for step in rest.split() if step != _UNUSED_DIE)
        return Cell(number, seat, kind, dice=dice, play="" if _NO_PLAY.fullmatch(play) else play)
    _check_nothing_in(rest.rstrip(".!"))
    figure = start["cube"] or start["won"] or start["lost"]
    return Cell(number, seat, kind, int(figure) if figure else None)


def _check_nothing_in(text: str) -> None:
    if words := _squeezed(text):
        raise InputError(
            f"cannot read {quoted(words)}: a cell is a roll and its play, as in `31: 8/5 6/5`, "
            "a cube action or a result"
        )
