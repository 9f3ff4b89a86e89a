"""A prompt as a FIBS board line, which is how GNU Backgammon is asked for a decision."""

from barpoint.v1 import game_pb2, play_pb2

_LONGEST_MATCH = 64  # that gnubg has a match equity table for
_US, _THEM = 1, -1  # colours, and the signs of each seat's checkers


def board_line(prompt: play_pb2.Prompt, *, reverses_scores: bool) -> str:
    """The line for a prompt. A gnubg that `reverses_scores` does so except for take or drop."""
    you, opponent = prompt.position.you, prompt.position.opponent
    doubled = prompt.kind == game_pb2.PROMPT_KIND_ANSWER_CUBE
    length = min(prompt.points, _LONGEST_MATCH)
    # Only the points still needed matter, so a longer match is given as its last 64 points.
    scores = [
        max(0, seat.score - (prompt.points - length)) for seat in (prompt.you, prompt.opponent)
    ]
    if reverses_scores and not doubled:
        scores.reverse()
    facing = zip(you.points, reversed(opponent.points), strict=True)
    fields = (
        *(length, *scores),
        *(-opponent.bar, *(ours - theirs for ours, theirs in facing), you.bar),
        _THEM if doubled else _US,  # whose turn it is
        *(prompt.dice or (0, 0)),
        *(0, 0),  # the opponent's dice
        prompt.cube or 1,
        *(not prompt.opponent.owns_cube, not prompt.you.owns_cube, doubled),  # who may double
        *(_US, -1, 0, 25),  # our colour, direction, home and bar
        *(you.off, opponent.off, you.bar, opponent.bar),
        *(0, 0),  # unused
        not prompt.cube,  # no Crawford rule
        prompt.crawford == game_pb2.CRAWFORD_PLAYED,
    )
    # The names are fixed, since gnubg cannot read one with a hyphen or a space.
    return "board:you:opponent:" + ":".join(str(int(field)) for field in fields)
