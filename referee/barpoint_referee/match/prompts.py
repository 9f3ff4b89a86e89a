"""A decision as the protocol's Prompt, and back."""

from typing import TypeAlias

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.encoding import PromptEncoder
from barpoint_referee.match.machine import Match
from barpoint_referee.rules.game import Crawford, Cube, Game, Phase, Stakes
from barpoint_referee.rules.variant import Actions, Variant

Detail: TypeAlias = play_pb2.Detail.ValueType


class Prompter:
    """One seat's prompts in one match."""

    def __init__(self, match: Match, seat: int) -> None:
        self._match = match
        self._seat = seat
        self._encoder = PromptEncoder(play_pb2.Prompt())
        self._encoder_is_for: tuple[Stakes, int] | None = None

    def encode(self, detail: Detail, now: int) -> bytes:
        """The prompt for the open decision."""
        match, seat = self._match, self._seat
        decision, clocks = match.decision, match.clocks
        assert decision is not None
        game = decision.game
        if (stakes_and_game := (game.stakes, match.game_number)) != self._encoder_is_for:
            self._encoder, self._encoder_is_for = self._new_encoder(game), stakes_and_game
        own = play_pb2.Prompt(
            seq=decision.seq,
            bot_seed=match.chance.bot_seed(seat, match.decisions_made[seat]),
            time_left_ms=time_left_ms(match, seat, now),
        )
        if clocks[seat].clock.bank_ms:
            own.you.bank_ms = clocks[seat].bank_ms
        if clocks[1 - seat].clock.bank_ms:
            own.opponent.bank_ms = clocks[1 - seat].bank_ms
        return _encode(self._encoder, own, game, decision.actions, detail)

    def _new_encoder(self, game: Game) -> PromptEncoder:
        match = self._match
        setting = _setting(match.terms.variant, game)
        setting.match_id = match.id
        setting.game_number = match.game_number
        setting.clock.CopyFrom(wire.clock_message(match.terms.clock_of(self._seat)))
        setting.you.name = match.lineup.bots[self._seat]
        setting.opponent.name = match.lineup.bots[1 - self._seat]
        return PromptEncoder(setting)


def time_left_ms(match: Match, seat: int, now: int) -> int:
    """As a prompt has it: 0 stands for no limit."""
    time_left = match.clocks[seat].time_left(now)
    return 0 if time_left is None else max(1, time_left)


def match_prompt(match: Match, detail: Detail, now: int) -> play_pb2.Prompt:
    """The prompt for a match's open decision."""
    assert match.decision is not None
    return play_pb2.Prompt.FromString(Prompter(match, match.decision.seat).encode(detail, now))


def game_prompt(variant: Variant, game: Game, actions: Actions, detail: Detail) -> play_pb2.Prompt:
    """The part of a prompt that the game alone decides."""
    encoder = PromptEncoder(_setting(variant, game))
    return play_pb2.Prompt.FromString(_encode(encoder, play_pb2.Prompt(), game, actions, detail))


def _setting(variant: Variant, game: Game) -> play_pb2.Prompt:
    """The fields that stay the same until the stakes change."""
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


def _encode(
    encoder: PromptEncoder, own: play_pb2.Prompt, game: Game, actions: Actions, detail: Detail
) -> bytes:
    own.action_count = len(actions)
    if detail != play_pb2.DETAIL_NONE:
        own.actions.extend(actions.texts())
    outcomes = actions.outcomes() if detail == play_pb2.DETAIL_OUTCOMES else ()
    return encoder.encode(own, game, outcomes)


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
