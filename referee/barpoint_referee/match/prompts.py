"""A decision as the protocol's Prompt, and back."""

from functools import cache
from typing import TypeAlias

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.encoding import position_field
from barpoint_referee.match.machine import Match
from barpoint_referee.rules.game import Crawford, Cube, Dice, Game, Phase, Stakes
from barpoint_referee.rules.variant import Actions, Variant

Detail: TypeAlias = play_pb2.Detail.ValueType

_POSITION, _OUTCOMES = play_pb2.Prompt.POSITION_FIELD_NUMBER, play_pb2.Prompt.OUTCOMES_FIELD_NUMBER


class Prompter:
    """Encodes one seat's prompts. What seldom changes is encoded once."""

    def __init__(self, match: Match, seat: int) -> None:
        self._match = match
        self._seat = seat
        self._setting = b""
        self._setting_for: tuple[Stakes, int] | None = None

    def encode(self, detail: Detail, now: int) -> bytes:
        """The prompt for the open decision."""
        match, seat, clocks = self._match, self._seat, self._match.clocks
        assert match.decision is not None
        seq, _, game, actions, _, _ = match.decision
        moment = game.stakes, match.game_number
        if moment != self._setting_for:
            self._setting_for, self._setting = moment, self._encode_setting(game)
        time_left = clocks[seat].time_left(now)
        numbers = play_pb2.Prompt(
            seq=seq,
            action_count=len(actions),
            bot_seed=match.chance.bot_seed(seat, match.decisions_made[seat]),
            time_left_ms=0 if time_left is None else max(1, time_left),
        )
        setting = self._setting
        if match.terms.clock.bank_ms:  # merged here, since not every reader merges a field's parts
            numbers.MergeFromString(setting)
            numbers.you.bank_ms = clocks[seat].bank_ms
            numbers.opponent.bank_ms = clocks[1 - seat].bank_ms
            setting = b""
        return setting + numbers.SerializeToString() + _to_decide(game, actions, detail)

    def _encode_setting(self, game: Game) -> bytes:
        match = self._match
        prompt = _setting(match.terms.variant, game)
        prompt.match_id = match.id
        prompt.game_number = match.game_number
        prompt.clock.CopyFrom(wire.clock_message(match.terms.clock))
        prompt.you.name = match.lineup.bots[self._seat]
        prompt.opponent.name = match.lineup.bots[1 - self._seat]
        return prompt.SerializeToString()


def match_prompt(match: Match, detail: Detail, now: int) -> play_pb2.Prompt:
    """The prompt for a match's open decision."""
    assert match.decision is not None
    return play_pb2.Prompt.FromString(Prompter(match, match.decision.seat).encode(detail, now))


def game_prompt(variant: Variant, game: Game, actions: Actions, detail: Detail) -> play_pb2.Prompt:
    """The part of a prompt that the game alone decides."""
    prompt = _setting(variant, game)
    prompt.action_count = len(actions)
    prompt.MergeFromString(_to_decide(game, actions, detail))
    return prompt


def _setting(variant: Variant, game: Game) -> play_pb2.Prompt:
    stakes, cube = game.stakes, game.stakes.cube
    you, opponent = (
        play_pb2.SeatState(score=stakes.score[seat], owns_cube=bool(cube and cube.owner == seat))
        for seat in (game.seat, 1 - game.seat)
    )
    return play_pb2.Prompt(
        variant=variant.name,
        rules=variant.rules,
        seat=game.seat,
        game_number=1,
        points=stakes.points,
        you=you,
        opponent=opponent,
        cube=cube.value if cube else 0,
        crawford=game_pb2.Crawford.ValueType(stakes.crawford.value),
    )


def _to_decide(game: Game, actions: Actions, detail: Detail) -> bytes:
    """The fields that say what is to be decided."""
    encoded = _question(game.phase, game.dice, game.dice_named)
    encoded += position_field(_POSITION, *game.position)
    if detail != play_pb2.DETAIL_NONE:
        encoded += play_pb2.Prompt(actions=actions.texts()).SerializeToString()
    if detail == play_pb2.DETAIL_OUTCOMES:
        encoded += b"".join([position_field(_OUTCOMES, *each) for each in actions.outcomes()])
    return encoded


@cache  # there are under 50
def _question(phase: Phase, dice: Dice | None, dice_named: bool) -> bytes:
    prompt = play_pb2.Prompt(kind=wire.PROMPT_KINDS[phase], dice=dice, dice_named=dice_named)
    return prompt.SerializeToString()


def game_from(prompt: play_pb2.Prompt) -> Game:
    """The game that a prompt describes."""
    first, second = (prompt.opponent, prompt.you) if prompt.seat else (prompt.you, prompt.opponent)
    owner = 0 if first.owns_cube else 1 if second.owns_cube else None
    cube = Cube(prompt.cube, owner) if prompt.cube else None
    return Game(
        wire.position_from(prompt.position),
        prompt.seat,
        Phase(prompt.kind),
        Stakes(prompt.points, (first.score, second.score), Crawford(prompt.crawford), cube),
        (prompt.dice[0], prompt.dice[1]) if prompt.dice else None,
        prompt.dice_named,
    )
