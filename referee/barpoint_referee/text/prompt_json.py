"""A prompt's JSON form, written quickly. A test holds it to `json_form`, character for character.

Most of a prompt stays the same until the stakes change, so that part is written only once. That
saves an eighth of a decision on pipes, and more where the prompt lists the outcomes.
"""

from functools import lru_cache
from json.encoder import encode_basestring_ascii

from barpoint.v1.game_pb2 import Position, PromptKind, Side
from barpoint.v1.play_pb2 import Prompt
from barpoint_referee.text.json_form import to_dict, to_line, with_unknown_fields

_OWN = (
    *("seq", "kind", "position", "dice", "dice_named", "actions", "outcomes"),
    *("time_left_ms", "bot_seed", "action_count"),
)
_WITH_BANKS = ("you", "opponent")
_KINDS = {number: f'"{name}"' for name, number in PromptKind.items()}
_BOOLEANS = ("false", "true")


class PromptWriter:
    """The prompts of one bot, which plays one match at a time."""

    def __init__(self) -> None:
        self._template = ""  # with %s for each field that changes, in the protocol's order
        self._template_is_for: object = None
        self._has_banks = False

    def write(self, prompt: Prompt) -> str:
        if (stakes := (prompt.match_id, prompt.game_number, prompt.cube)) != self._template_is_for:
            self._template_is_for, self._has_banks = stakes, prompt.clock.bank_ms > 0
            self._template = _template(prompt, _OWN + _WITH_BANKS * self._has_banks)
        values: tuple[object, ...] = (
            prompt.seq,
            _KINDS.get(kind := prompt.kind, kind),
            _position(prompt.position),
            _numbers(*prompt.dice[:]),
            _BOOLEANS[prompt.dice_named],
            f"[{','.join(map(encode_basestring_ascii, prompt.actions[:]))}]",
            f"[{','.join(map(_position, prompt.outcomes[:]))}]",
            prompt.time_left_ms,
            prompt.bot_seed,
            prompt.action_count,
        )
        if self._has_banks:
            values += to_line(to_dict(prompt.you)), to_line(to_dict(prompt.opponent))
        return self._template % values


def _template(prompt: Prompt, own: tuple[str, ...]) -> str:
    fixed = with_unknown_fields(prompt)
    texts = {
        name: to_line(value).replace("%", "%%") for name, value in fixed.items() if name not in own
    }
    texts |= dict.fromkeys(own, "%s")
    names = dict.fromkeys([*Prompt.DESCRIPTOR.fields_by_name, *texts])
    return "{" + ",".join(f'"{name}":{texts[name]}' for name in names if name in texts) + "}"


@lru_cache(64)
def _numbers(*numbers: int) -> str:
    return to_line(numbers)


def _position(position: Position) -> str:
    you, opponent = position.you.SerializeToString(), position.opponent.SerializeToString()
    return f'{{"you":{_side(you)},"opponent":{_side(opponent)}}}'


@lru_cache(1024)
def _side(encoded: bytes) -> str:
    side = Side.FromString(encoded)
    points = ",".join(map(_digits, side.points[:]))
    return (
        f'{{"points":[{points}],"reserve":{side.reserve},"bar":{side.bar},"off":{side.off},'
        f'"scored_last":{_BOOLEANS[side.scored_last]}}}'
    )


_digits = lru_cache(64)(str)
