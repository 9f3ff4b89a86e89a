"""Following a log's games, with the whole state before each event. The log must be a sound one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from barpoint.v1 import event_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.answers import RESIGN
from barpoint_referee.match.terms import terms_from
from barpoint_referee.rules.game import Game, Stakes
from barpoint_referee.rules.variant import Actions


class Step(NamedTuple):
    """The roll for first move, a later roll, or an action."""

    event: event_pb2.Event
    before: Game | None  # None before the roll for first move
    after: Game  # the same as before, for a resignation
    actions: Actions | None = None
    taken: int | None = None  # the index of the action, unless that was to resign


def walk(events: Sequence[event_pb2.Event]) -> Iterator[Step]:
    terms = terms_from(events[0].match_started)
    variant, stakes, score = terms.variant, Stakes(terms.points), [0, 0]
    game: Game | None = None
    for event in events:
        before, actions, index = game, None, None
        match event.WhichOneof("kind"):
            case "game_started":
                stakes = variant.next_stakes(stakes, (score[0], score[1]))
                if not event.game_started.opening_rolls:  # an imported game that never began
                    continue
                first, second = event.game_started.opening_rolls[-1].dice
                before, game = None, terms.start((first, second), stakes)
            case "rolled" if game and not event.rolled.opening:
                game = variant.after_roll(game, (event.rolled.dice[0], event.rolled.dice[1]))
            case "acted" if game:
                actions = variant.actions(game)
                if event.acted.action != RESIGN:
                    index = actions.find(event.acted.action)
                    game = variant.after_action(game, actions, index)
            case "passed" if game:
                game = variant.after_pass(game)
                continue
            case _:
                if (winner := wire.winner_of(event.game_ended.result)) is not None:
                    score[winner] += event.game_ended.points
                continue
        yield Step(event, before, game, actions, index)
