"""A decision as the protocol's Prompt, and back."""

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee import wire
from barpoint_referee.game import Crawford, Cube, Game, Phase, Stakes
from barpoint_referee.match import Match
from barpoint_referee.variants.base import Actions, Variant


class Prompter:
    """Writes one seat's prompts. What seldom changes is encoded once, and then copied."""

    def __init__(self, match: Match, seat: int) -> None:
        self._match = match
        self._seat = seat
        self._setting = b""
        self._setting_for: tuple[Stakes, int] | None = None

    def fill(self, prompt: play_pb2.Prompt, detail: play_pb2.Detail.ValueType, now: int) -> None:
        """Make an empty message the prompt for the open decision."""
        match, seat, decision = self._match, self._seat, self._match.decision
        assert decision is not None
        if self._setting_for != (moment := (decision.game.stakes, match.game_number)):
            self._setting_for, self._setting = moment, self._encode_setting(decision.game)
        prompt.MergeFromString(self._setting)
        _add_decision(prompt, decision.game, decision.actions, detail)
        prompt.seq = decision.seq
        prompt.bot_seed = match.chance.bot_seed(seat, match.decisions_made[seat])
        if (time_left := match.clocks[seat].time_left(now)) is not None:
            prompt.time_left_ms = max(1, time_left)
        if match.terms.clock.bank_ms:
            prompt.you.bank_ms = match.clocks[seat].bank_ms
            prompt.opponent.bank_ms = match.clocks[1 - seat].bank_ms

    def _encode_setting(self, game: Game) -> bytes:
        match = self._match
        prompt = _setting(match.terms.variant, game)
        prompt.match_id = match.id
        prompt.game_number = match.game_number
        prompt.clock.CopyFrom(wire.clock_message(match.terms.clock))
        prompt.you.name = match.pairing.bots[self._seat]
        prompt.opponent.name = match.pairing.bots[1 - self._seat]
        return prompt.SerializeToString()


def match_prompt(match: Match, detail: play_pb2.Detail.ValueType, now: int) -> play_pb2.Prompt:
    """The prompt for a match's open decision."""
    assert match.decision is not None
    prompt = play_pb2.Prompt()
    Prompter(match, match.decision.seat).fill(prompt, detail, now)
    return prompt


def game_prompt(
    variant: Variant, game: Game, actions: Actions, detail: play_pb2.Detail.ValueType
) -> play_pb2.Prompt:
    """The part of a prompt that the game alone decides."""
    prompt = _setting(variant, game)
    _add_decision(prompt, game, actions, detail)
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


def _add_decision(
    prompt: play_pb2.Prompt, game: Game, actions: Actions, detail: play_pb2.Detail.ValueType
) -> None:
    prompt.kind = wire.PROMPT_KINDS[game.phase]
    prompt.position.MergeFromString(wire.position_bytes(game.position))
    prompt.action_count = len(actions)
    if game.dice:
        prompt.dice.extend(game.dice)
        prompt.dice_named = game.dice_named
    if detail != play_pb2.DETAIL_NONE:
        prompt.actions.extend(actions.texts())
    if detail == play_pb2.DETAIL_OUTCOMES:
        add = prompt.outcomes.add
        for outcome in actions.outcomes():
            add().MergeFromString(wire.position_bytes(outcome))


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
