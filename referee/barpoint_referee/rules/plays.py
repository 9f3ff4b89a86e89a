"""The legal plays of one roll, and which of them a text means."""

from bisect import bisect_right
from collections.abc import Sequence

from barpoint_referee.errors import AmbiguousActionError, IllegalActionError
from barpoint_referee.rules import movement
from barpoint_referee.rules.game import Dice
from barpoint_referee.rules.notation import write_dice
from barpoint_referee.rules.partial_play import build_play
from barpoint_referee.rules.position import OFF, Position
from barpoint_referee.rules.variant import Actions, PartialAction
from barpoint_referee.rules.written_play import WrittenPlay, read_play


class Plays(Actions):
    """The actions of a move with dice."""

    def __init__(self, position: Position, dice: Dice, exact_bear_off: bool) -> None:
        self._position = position
        self._dice = dice
        self._exact_bear_off = exact_bear_off
        stages = movement.playable_stages(position, dice, exact_bear_off)
        self._branches = next(filter(None, reversed(stages)), [])
        self._starts: list[int] = []  # each branch's first index
        self._count = 0
        for branch in self._branches:
            self._starts.append(self._count)
            self._count += branch[0].bit_count()

    @property
    def dice_used(self) -> int:
        """How many dice every one of the plays uses."""
        return len(self._branches[0][-1]) + 1 if self._branches else 0

    @property
    def use_whole_roll(self) -> bool:
        """Whether the roll can be played in full."""
        return self.dice_used == (4 if self._dice[0] == self._dice[1] else 2)

    def __len__(self) -> int:
        return self._count

    def text(self, index: int) -> str:
        return movement.write_play(self._play(index))

    def outcome(self, index: int) -> Position:
        return movement.position_after(self._play(index)[0], self._position.opponent)

    def texts(self) -> list[str]:
        return movement.every_text(self._branches)

    def outcomes(self) -> list[Position]:
        boards, opponent = movement.every_board(self._branches), self._position.opponent
        return [movement.position_after(board, opponent) for board in boards]

    def packed_outcomes(self) -> bytes:
        return movement.packed_positions(self._branches, self._position.opponent)

    def find(self, text: str) -> int:
        written = read_play(text, self._position, self._dice)
        reaching = movement.plays_to(written.you, self._branches)
        fitting = sorted(
            (len(hits), index)
            for index in (self._starts[branch] + number for branch, number in reaching)
            if written.allows(hits := movement.hits_of(self._play(index)[0]))
        )
        if not fitting:
            raise IllegalActionError(f"{' '.join(text.split())} {self._fault(written)}")
        if len(fitting) > 1 and fitting[0][0] == fitting[1][0]:
            first, second = (self.text(index) for _, index in fitting[:2])
            raise AmbiguousActionError(f"{' '.join(text.split())} could be {first} or {second}")
        return fitting[0][1]

    def build(self, picks: Sequence[int]) -> PartialAction:
        return build_play(self._position, self._dice, self._exact_bear_off, self.outcomes(), picks)

    def _play(self, index: int) -> movement.Play:
        number = bisect_right(self._starts, index) - 1
        return movement.play_of(self._branches[number], index - self._starts[number])

    def _fault(self, written: WrittenPlay) -> str:
        """The rule that a play breaks, given that none of the legal ones fits it."""
        roll, before = write_dice(self._dice), self._position.you
        if _reaches(self._branches, written):
            return f"has a hit that no play of {roll} to those points makes"
        stages = movement.playable_stages(self._position, self._dice, self._exact_bear_off)
        if any(_reaches(stage, written) for stage in stages):
            if self.dice_used == 1:
                return f"uses the lower die, and where only one of {roll} fits it is the higher"
            return f"leaves a die unused, and {self.dice_used} dice of {roll} can be played"
        if written.you.bar and len(written.steps) > before.bar - written.you.bar:
            return "moves another checker while one is on the bar"
        if written.you.off > before.off:
            if any(written.you[movement.HOME.stop :]):
                return "bears off before all your checkers are home"
            return self._bear_off_fault(written) or f"cannot be played with {roll}"
        return f"cannot be played with {roll}"

    def _bear_off_fault(self, written: WrittenPlay) -> str | None:
        for step in written.steps:
            if (
                step.target == OFF
                and step.source not in self._dice
                and step.source < max(self._dice)
            ):
                if self._exact_bear_off:
                    return f"bears off from point {step.source} without the exact die"
                if any(written.you[step.source + 1 :]):
                    return f"bears off from point {step.source} with a checker on a higher point"
        return None


def _reaches(branches: list[movement.Branch], written: WrittenPlay) -> bool:
    return any(movement.plays_to(written.you, branches))
