"""A decision as the protocol's Prompt, and back."""

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee import wire
from barpoint_referee.game import Crawford, Cube, Game, Phase, Stakes
from barpoint_referee.match import Match
from barpoint_referee.variants.base import Actions, Variant


def match_prompt(match: Match, detail: play_pb2.Detail.ValueType, now: int) -> play_pb2.Prompt:
    """The prompt for a match's open decision."""
    assert match.decision is not None
    seat = match.decision.seat
    prompt = game_prompt(match.terms.variant, match.decision.game, match.decision.actions, detail)
    prompt.match_id = match.id
    prompt.seq = match.decision.seq
    prompt.game_number = match.game_number
    prompt.bot_seed = match.chance.bot_seed(seat, match.decisions_made[seat])
    prompt.clock.CopyFrom(wire.clock_message(match.terms.clock))
    time_left = match.clocks[seat].time_left(now)
    prompt.time_left_ms = 0 if time_left is None else max(1, time_left)
    for state, whose in ((prompt.you, seat), (prompt.opponent, 1 - seat)):
        state.name = match.pairing.bots[whose]
        state.bank_ms = match.clocks[whose].bank_ms
    return prompt


def game_prompt(
    variant: Variant, game: Game, actions: Actions, detail: play_pb2.Detail.ValueType
) -> play_pb2.Prompt:
    """The part of a prompt that the game alone decides."""
    stakes, cube = game.stakes, game.stakes.cube
    you, opponent = (
        play_pb2.SeatState(score=stakes.score[seat], owns_cube=bool(cube and cube.owner == seat))
        for seat in (game.seat, 1 - game.seat)
    )
    prompt = play_pb2.Prompt(
        variant=variant.name,
        rules=variant.rules,
        kind=game_pb2.PromptKind.ValueType(game.phase),
        seat=game.seat,
        position=wire.position_message(game.position),
        dice=game.dice,
        dice_named=game.dice_named,
        action_count=len(actions),
        game_number=1,
        points=stakes.points,
        you=you,
        opponent=opponent,
        cube=cube.value if cube else 0,
        crawford=game_pb2.Crawford.ValueType(stakes.crawford.value),
    )
    if detail != play_pb2.DETAIL_NONE:
        prompt.actions.extend(actions.texts())
    if detail == play_pb2.DETAIL_OUTCOMES:
        prompt.outcomes.extend(map(wire.position_message, actions.outcomes()))
    return prompt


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
