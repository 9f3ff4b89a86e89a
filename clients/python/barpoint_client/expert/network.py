"""A variant's network: positions go in, and the chance of each result of the game comes out.

It knows nothing of the cube or the match. training/ has the same layout, and makes the weights.
"""

from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from barpoint_referee.rules.position import BAR, OFF, POINTS, RESERVE, SCORED_LAST, SIDE_SIZE
from barpoint_referee.rules.variant import Variant

Cells = NDArray[np.int8]
"""A column for each position: the side that goes next, the other, `NAMING`, and two options."""

Chances = NDArray[np.float64]
"""A row for each position, and a column for each result, from the worst loss to the best win."""

NAMING = 2 * SIDE_SIZE  # whether a double is to be named
CELLS = NAMING + 3

# Each checker adds 1 to the input for its cell and its height. The highest input takes the rest.
_SIDE_HEIGHTS = {OFF: 15, **dict.fromkeys((*POINTS, BAR), 4), RESERVE: 15, SCORED_LAST: 1}
_HEIGHTS = [*_SIDE_HEIGHTS.values(), *_SIDE_HEIGHTS.values(), 1, 1, 1]
_CELL_OF_INPUT = np.repeat(np.arange(CELLS), _HEIGHTS)
_BELOW = np.array([[below] for height in _HEIGHTS for below in range(height)], np.int8)
_MOST = np.array([[most] for height in _HEIGHTS for most in [1] * (height - 1) + [15]], np.int8)
_WIDTHS = (len(_CELL_OF_INPUT), 256, 32, 32, 32)

# More threads would take the opponent's core, and gain nothing on so little work.
_threads = ThreadpoolController()


class Network:
    """Four layers, with ReLU between them and softmax at the end."""

    def __init__(self, weights: bytes, most_points: int) -> None:
        """`weights` has each layer's rows and then its biases, as little-endian float32."""
        self.most_points = most_points
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(_WIDTHS)]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        parts = np.split(np.frombuffer(weights, "<f4"), ends[:-1])
        layers = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
        layers[-1] = layers[-1][:, : 2 * most_points + 1]
        self._layers = [(layer[:-1].copy(), layer[-1].copy()) for layer in layers]

    def chances(self, cells: Cells) -> Chances:
        with _threads.limit(limits=1):
            sums = self._first_sums(cells)
            for weights, bias in self._layers[1:]:
                sums = np.maximum(sums, 0, out=sums) @ weights + bias
        odds = np.exp(sums - sums.max(axis=1, keepdims=True)).astype(float)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def _first_sums(self, cells: Cells) -> NDArray[np.float32]:
        """Most inputs are the same in all the positions, and those are multiplied only once."""
        weights, bias = self._layers[0]
        inputs = np.minimum(np.maximum(cells[_CELL_OF_INPUT] - _BELOW, 0), _MOST)
        varies = (inputs != inputs[:, :1]).any(axis=1)
        sums = inputs[varies].T.astype(np.float32) @ weights[varies]
        sums += np.where(varies, 0, inputs[:, 0]).astype(np.float32) @ weights + bias
        return np.asarray(sums)


def network_for(variant: Variant) -> Network:
    return _load(variant.name, variant.most_points_without_cube)


def option_cells(variant: Variant) -> list[bool]:
    """The last two cells. The number of checkers needs none, since a position shows it."""
    options = (item for item in variant.options.items() if item[0] not in ("checkers", "cube"))
    return [*(variant.rules[key] != option.default for key, option in options), False, False][:2]


@cache
def _load(name: str, most_points: int) -> Network:
    return Network((files(__package__) / "weights" / f"{name}.f32").read_bytes(), most_points)
