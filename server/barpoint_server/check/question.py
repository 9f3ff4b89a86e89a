"""One decision on its own, outside any running match: what `legal` and `ask` are given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.machine import Match
from barpoint_referee.match.notes import hide_notes
from barpoint_referee.match.replay import replay
from barpoint_referee.rules.game import Game
from barpoint_referee.rules.notation import read_dice
from barpoint_referee.rules.variant import Variant
from barpoint_referee.rules.variants import make_variant

_UNANSWERED = (
    game_pb2.ENDING_TIMEOUT,
    game_pb2.ENDING_CRASHED,
    game_pb2.ENDING_NO_SHOW,
    game_pb2.ENDING_ABORTED,
)


@dataclass
class Question:
    """A decision, with the match that led to it if there is one."""

    variant: Variant
    game: Game
    match: Match | None = None
    history: Sequence[event_pb2.Event] = ()

    def listing(self) -> dict[str, list[str]]:
        actions = self.variant.actions(self.game)
        results = [self.variant.notation.write(outcome) for outcome in actions.outcomes()]
        return {"actions": actions.texts(), "results": results}


def read_question(
    variant: str, position: str, dice: str | None, rules: Mapping[str, str]
) -> Question:
    made = make_variant(variant, rules)
    return Question(made, made.read_game(position, read_dice(dice) if dice else None))


def question_in_log(events: list[event_pb2.Event], seq: int) -> Question:
    """The first decision after event `seq`, which is how a prompt is numbered."""
    if not 1 <= seq <= len(events):
        raise InputError(f"the match has events 1 to {len(events)}, and no event {seq}")
    length, imported = seq, events[0].match_started.imported
    while length < len(events) and not _comes_from_outside(events[length], imported):
        length += 1  # on past what the referee does by itself
    # The secrets give the bot the same bot_seed that it had in the match.
    is_whole = events[-1].HasField("match_ended")
    chance = replay(events, allow_imported=True).chance if is_whole else None
    secret, seed_secret = (chance.secret, chance.seed_secret) if chance else (None, b"")
    history = events[:length]
    ends = history[-1].WhichOneof("kind") in ("game_ended", "match_ended")
    match = None if ends else replay(history, secret, seed_secret, allow_imported=True)
    if match is None or match.decision is None:
        raise InputError(
            f"no decision was open after event {seq}: `barpoint replay` shows the seqs"
        )
    for event in history:
        if event.acted.seat != match.decision.seat:
            hide_notes(event)
    return Question(match.terms.variant, match.decision.game, match, history)


def _comes_from_outside(event: event_pb2.Event, imported: bool) -> bool:
    """Whether a bot, a clock or the host caused it, and not the events before it."""
    if event.HasField("acted"):
        return not event.acted.by_referee
    ending = event.game_ended.ending or event.match_ended.ending
    if imported and ending == game_pb2.ENDING_RESIGNED:  # with no action before it
        return True
    return event.WhichOneof("kind") in ("refused", "presence") or ending in _UNANSWERED
