"""The positions that some decisions lead to, put to the network all at once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from barpoint_client.expert.cube import UTILITY, CubeModel, Worths
from barpoint_client.expert.network import CELLS, NAMING, Chances, network_for, option_cells
from barpoint_client.expert.payoffs import payoffs_for
from barpoint_referee.rules.game import Game, Phase, Stakes
from barpoint_referee.rules.position import OFF, SIDE_SIZE
from barpoint_referee.rules.variant import Variant


class Leaves:
    """Each action of each of some games, or its pass. They are all one seat's to move."""

    def __init__(self, variant: Variant, games: Sequence[Game]) -> None:
        self._variant = variant
        self._seat = games[0].seat
        self._positions: list[bytes] = []  # as that seat sees them, in runs
        self._afters: list[Game] = []  # for each run: one of its games, which all go on alike
        self._starts: list[int] = []  # each game's first leaf
        self._count = 0
        for game in games:
            self._starts.append(self._count)
            self._add_leaves_of(game)

    def __len__(self) -> int:
        return self._count

    def worths(self, stakes: Stakes) -> Worths:
        """Of each leaf, to the seat. The stakes may have another cube than the games have."""
        payoffs = payoffs_for(self._variant, stakes, self._seat)
        if stakes.cube is None:
            return self._chances @ payoffs.table(1)
        model = CubeModel(self._chances, self._seat, payoffs.table)
        worths = model.before_cube_action(stakes, 1 - self._seat)
        if (over := self._each([after.result is not None for after in self._afters])).any():
            worths[over] = self._chances[over] @ payoffs.table(stakes.cube.value)
        return worths

    def best(self, stakes: Stakes) -> Worths:
        """Of each game's best leaf."""
        worths = self.worths(stakes)
        utilities = worths[:, UTILITY]
        bounds = zip(self._starts, [*self._starts[1:], self._count], strict=True)
        return worths[[start + utilities[start:end].argmax() for start, end in bounds]]

    def _add_leaves_of(self, game: Game) -> None:
        variant = self._variant
        actions = variant.actions(game)
        packed = actions.packed_outcomes()
        if not actions:
            self._add_one(variant.after_pass(game))
        elif max(packed[OFF::NAMING]) == game.position.you.off:  # so none of them ends the game
            self._add_run(packed, variant.after_action(game, actions, 0))
        else:
            for index in range(len(actions)):
                self._add_one(variant.after_action(game, actions, index))

    def _add_one(self, after: Game) -> None:
        self._add_run(b"".join(after.seen_by(self._seat)), after)

    def _add_run(self, positions: bytes, after: Game) -> None:
        self._positions.append(positions)
        self._afters.append(after)
        self._count += len(positions) // NAMING

    def _each(self, by_run: list[bool]) -> np.typing.NDArray[np.bool_]:
        return np.repeat(by_run, [len(positions) // NAMING for positions in self._positions])

    @cached_property
    def _chances(self) -> Chances:
        sides = np.frombuffer(b"".join(self._positions), np.int8).reshape(-1, NAMING).T
        theirs = self._each([after.seat != self._seat for after in self._afters])
        cells = np.empty((CELLS, self._count), np.int8)
        cells[:NAMING] = np.where(theirs, np.roll(sides, SIDE_SIZE, axis=0), sides)
        cells[NAMING] = self._each([after.phase is Phase.NAME_DOUBLE for after in self._afters])
        cells[NAMING + 1 :] = np.array([option_cells(self._variant)]).T
        chances = network_for(self._variant).chances(cells)
        chances = np.where(theirs[:, None], chances[:, ::-1], chances)
        self._put_in_results(chances)
        return chances

    def _put_in_results(self, chances: Chances) -> None:
        """An action can win its game or draw it, and never loses it."""
        leaf = 0
        for positions, after in zip(self._positions, self._afters, strict=True):
            if after.result:
                chances[leaf] = 0
                points = after.result.points // after.stakes.cube_value
                chances[leaf, self._variant.most_points_without_cube + points] = 1
            leaf += len(positions) // NAMING
