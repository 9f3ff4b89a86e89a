"""Finding decisions of interest in seeded matches that the referee plays against itself."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from barpoint.v1 import play_pb2
from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.machine import Match
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.game import Game, Phase
from barpoint_referee.rules.variants import make_variant

_POINTS = 5
_SEEDS = 2
_SEEDS_FOR_A_PASS = 20
_CUBE_WHIM = 4  # it considers doubling at one chance in this many
_SOON = 4  # decisions


class Scenario(NamedTuple):
    """One decision of a seeded match."""

    variant: str
    points: int
    seed: int
    number: int  # of decisions before it
    game: Game
    action_count: int
    passed_next: frozenset[int]  # the seats that are passed before the next decision

    def reach(self, match_id: str, bots: tuple[str, str], clock: Clock) -> Match:
        """A new match, played up to here, with all its events still to be taken."""
        match = _begin(match_id, bots, self.variant, self.points, self.seed, clock)
        for _ in range(self.number):
            play_for_seat(match, 0)
        return match


def play_for_seat(match: Match, now: int) -> None:
    """Make the open decision at random, and the same way each time."""
    assert match.decision is not None
    seq, _, game, actions, *_ = match.decision
    luck = match.chance.bot_seed(game.seat, match.decisions_made[game.seat])
    whim, index = divmod(luck, len(actions))
    # Free use of the cube would end every game in its first few moves.
    if game.phase is Phase.OFFER_CUBE and whim % _CUBE_WHIM:
        index = 0
    elif game.phase is Phase.ANSWER_CUBE:
        after = match.terms.variant.after_action
        index = min(range(len(actions)), key=lambda i: after(game, actions, i).result is not None)
    match.start_clock(now)
    match.answer(game.seat, play_pb2.Answer(seq=seq, index=index), now)


def opening(variant: str) -> Scenario:
    """The first move of a game."""
    return _survey(variant, 0, 0)[0]


def middle(variant: str) -> Scenario:
    """The middle of a game."""
    game = _survey(variant, 0, 0)
    return game[len(game) // 2]


def of_every_kind(variant: str) -> list[Scenario]:
    """The start, middle and end of a game, and the first prompt of each other sort."""
    game = _survey(variant, 0, 0)
    sorts: dict[object, Scenario] = {}
    for scenario in (game[0], middle(variant), game[-1], *_sample(variant)):
        sorts.setdefault(_sort_of(scenario), scenario)
    return list(dict.fromkeys([game[0], middle(variant), game[-1], *sorts.values()]))


def most_actions(variant: str) -> Scenario:
    """The decision with the most actions in a few matches."""
    return max(_sample(variant), key=lambda scenario: scenario.action_count)


def before_a_pass(variant: str, *, own: bool) -> Iterator[tuple[Scenario, int]]:
    """Scenarios, each with a seat that decides soon after its own pass, or its opponent's."""
    for seed in range(_SEEDS_FOR_A_PASS):
        game = _survey(variant, 0, seed)
        # The fewer the actions, the less likely that a bot's own choice avoids the pass.
        for scenario in sorted(game, key=lambda scenario: scenario.action_count):
            soon = {later.game.seat for later in game[scenario.number + 1 :][:_SOON]}
            for passer in scenario.passed_next:
                if (seat := passer if own else 1 - passer) in soon:
                    yield scenario, seat


def _sort_of(scenario: Scenario) -> object:
    game, stakes = scenario.game, scenario.game.stakes
    cube_is_owned = stakes.cube is not None and stakes.cube.owner is not None
    later_game = any(stakes.score)
    return game.phase, game.dice_named, stakes.points, later_game, stakes.crawford, cube_is_owned


def _sample(variant: str) -> Iterator[Scenario]:
    for points in (0, _POINTS):
        for seed in range(_SEEDS):
            yield from _survey(variant, points, seed)


@cache
def _survey(variant: str, points: int, seed: int) -> tuple[Scenario, ...]:
    """Every decision of one match."""
    match = _begin("survey", ("first", "second"), variant, points, seed, Clock())
    scenarios: list[Scenario] = []
    while decision := match.decision:
        match.take_events()
        play_for_seat(match, 0)
        passed = frozenset(e.passed.seat for e in match.take_events() if e.HasField("passed"))
        count = len(decision.actions)
        scenarios.append(
            Scenario(variant, points, seed, len(scenarios), decision.game, count, passed)
        )
    return tuple(scenarios)


def _begin(
    match_id: str, bots: tuple[str, str], variant: str, points: int, seed: int, clock: Clock
) -> Match:
    chance = Chance(seeded_secret("check", f"{points}:{seed}"))
    match = Match(match_id, Terms(make_variant(variant), points, clock), Lineup(bots), chance)
    for seat in (0, 1):
        match.arrive(seat, 0)
    return match
