"""A decision as a Prompt in JSON, with no message in between.

That saves a quarter of a decision on pipes, and more where the prompt lists outcomes. A test
holds it to `json_form`, character for character.
"""

from functools import lru_cache

from barpoint.v1.game_pb2 import PromptKind
from barpoint.v1.play_pb2 import DETAIL_NONE, DETAIL_OUTCOMES
from barpoint_referee.match.machine import Match
from barpoint_referee.match.prompts import Detail, match_prompt
from barpoint_referee.rules.position import BAR, OFF, RESERVE, SCORED_LAST, Position, Side
from barpoint_referee.text.json_form import to_dict, to_line

_KINDS: dict[int, str] = {number: f'"{name}"' for name, number in PromptKind.items()}
_BOOLEANS = ("false", "true")
_COUNTS = [f"{count}," for count in range(256)]
_OWN = (
    *("seq", "kind", "position", "dice", "dice_named", "actions", "outcomes"),
    *("time_left_ms", "bot_seed", "action_count"),
)


class JsonPrompter:
    """The prompts of one bot, which plays one match at a time."""

    def __init__(self, detail: Detail) -> None:
        self._detail = detail
        self._template = ""
        self._template_is_for: object = None

    def write(self, match: Match, time_left_ms: int) -> str:
        """The prompt for a match's open decision."""
        assert match.decision is not None
        seq, seat, game, actions, *_ = match.decision
        if (setting := (match, match.game_number, game.stakes)) != self._template_is_for:
            self._template, self._template_is_for = _template(match), setting
        texts = () if self._detail == DETAIL_NONE else actions.texts()
        outcomes = actions.outcomes() if self._detail == DETAIL_OUTCOMES else ()
        clocks = match.clocks
        return self._template % (
            seq,
            _KINDS[game.phase],
            _position(game.position),
            f"[{game.dice[0]},{game.dice[1]}]" if game.dice else "[]",
            _BOOLEANS[game.dice_named],
            '["' + '","'.join(texts) + '"]' if texts else "[]",  # no notation needs an escape
            f"[{','.join(map(_position, outcomes))}]",
            time_left_ms,
            match.chance.bot_seed(seat, match.decisions_made[seat]),
            len(actions),
            clocks[seat].bank_ms,
            clocks[1 - seat].bank_ms,
        )


def _template(match: Match) -> str:
    """With %s for each value that changes before the stakes do."""
    fields = to_dict(match_prompt(match, DETAIL_NONE, 0))
    fields.update(dict.fromkeys(_OWN))
    for seat in ("you", "opponent"):
        fields[seat]["bank_ms"] = None
    # In a bot's name the quote would be escaped, so no name is taken for one of these.
    text = to_line(fields).replace("%", "%%")
    for name in (*_OWN, "bank_ms"):
        text = text.replace(f'"{name}":null', f'"{name}":%s')
    return text


def _position(position: Position) -> str:
    return f'{{"you":{_side(position.you)},"opponent":{_side(position.opponent)}}}'


@lru_cache(1024)
def _side(side: Side) -> str:
    points = side[1:BAR].decode("latin-1").translate(_COUNTS)[:-1]
    return (
        f'{{"points":[{points}],"reserve":{side[RESERVE]},"bar":{side[BAR]},"off":{side[OFF]},'
        f'"scored_last":{_BOOLEANS[side[SCORED_LAST] > 0]}}}'
    )
