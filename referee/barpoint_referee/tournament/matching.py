"""The cheapest way to pair off the places of a Swiss round."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

Pair = tuple[int, int]  # two places in the ranking, the higher first


class Cost(NamedTuple):
    """What speaks against a pair. Each part outweighs any sum of those after it."""

    earlier_byes: int
    earlier_meetings: int
    gap_squared: int  # between the two scores
    same_seat: int
    out_of_order: int


def cheapest_pairs(scores: Sequence[int], cost: Callable[[int, int], Cost]) -> list[Pair]:
    """Pair off an even number of places, whose scores are given from the highest down.

    Pairing each place with the next gives the least sum of squared gaps. A matching has that sum
    only if it keeps within each section, and joins equal or neighbouring scores. So those pairs
    are tried first, and all the others only if a second bye or a rematch is in the way.
    """
    places = range(len(scores))
    least_gaps = sum((scores[high] - scores[high + 1]) ** 2 for high in places[::2])
    pairs = [
        pair
        for section in _sections(scores)
        for pair in _cheapest_among(_close_pairs(section, scores), cost)
    ]
    costs = [cost(*pair) for pair in pairs]
    repeats = any(each.earlier_byes or each.earlier_meetings for each in costs)
    if repeats or sum(each.gap_squared for each in costs) > least_gaps:
        return _cheapest_among(itertools.combinations(places, 2), cost)
    return pairs


def _sections(scores: Sequence[int]) -> Iterator[range]:
    """The places, cut wherever the score changes after an even number of them."""
    cuts = [at for at in range(0, len(scores), 2) if not at or scores[at - 1] != scores[at]]
    return itertools.starmap(range, itertools.pairwise([*cuts, len(scores)]))


def _close_pairs(section: range, scores: Sequence[int]) -> Iterator[Pair]:
    """Those with equal scores, or with no other score between theirs."""
    groups = [list(group) for _, group in itertools.groupby(section, scores.__getitem__)]
    for group, below in zip(groups, [*groups[1:], []], strict=True):
        for number, high in enumerate(group, start=1):
            yield from ((high, low) for low in group[number:] + below)


def _cheapest_among(candidates: Iterable[Pair], cost: Callable[[int, int], Cost]) -> list[Pair]:
    import rustworkx  # slow to import

    pairs = list(candidates)
    first, last = pairs[0][0], pairs[-1][1]
    # The solver takes 128 bits, so each part gets only the room that its sum can need.
    weights = [0] * len(pairs)
    for parts in zip(*itertools.starmap(cost, pairs), strict=True):
        most = max(parts)
        room = most * (last - first + 1) + 1
        weights = [weight * room + most - part for weight, part in zip(weights, parts, strict=True)]
    graph: rustworkx.PyGraph[None, int] = rustworkx.PyGraph()
    graph.extend_from_weighted_edge_list(
        (high - first, low - first, weight)
        for (high, low), weight in zip(pairs, weights, strict=True)
    )
    matching = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    return sorted((first + min(pair), first + max(pair)) for pair in matching)
