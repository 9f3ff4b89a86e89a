"""A prompt's JSON form, written quickly. A test holds it to `json_form`, character for character.

Most of a prompt is the same from one decision to the next, so that part is written only once. That
saves an eighth of a decision on pipes, and half of one whose prompt lists the outcomes.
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
_OWN_WITH_BANKS = (*_OWN, "you", "opponent")
_KINDS = {number: f'"{name}"' for name, number in PromptKind.items()}
_BOOLEANS = ("false", "true")


def prompt_json(prompt: Prompt) -> str:
    values = (
        prompt.seq,
        _KINDS.get(prompt.kind, prompt.kind),
        _position(prompt.position),
        str(prompt.dice[:]).replace(" ", ""),
        _BOOLEANS[prompt.dice_named],
        f"[{','.join(map(encode_basestring_ascii, prompt.actions[:]))}]",
        f"[{','.join(map(_position, prompt.outcomes[:]))}]",
        prompt.time_left_ms,
        prompt.bot_seed,
        prompt.action_count,
    )
    own: tuple[str, ...] = _OWN
    banks: tuple[str, ...] = ()
    if prompt.clock.bank_ms:
        own = _OWN_WITH_BANKS
        banks = to_line(to_dict(prompt.you)), to_line(to_dict(prompt.opponent))
    rest = Prompt()
    rest.CopyFrom(prompt)
    for name in own:
        rest.ClearField(name)  # type: ignore[arg-type]
    return _template(rest.SerializeToString(), own) % (values + banks)


@lru_cache(256)
def _template(rest: bytes, own: tuple[str, ...]) -> str:
    """With %s for each of the fields that were left out, which are in the protocol's order."""
    prompt = Prompt.FromString(rest)
    texts = {name: to_line(value) for name, value in with_unknown_fields(prompt).items()}
    order = [*Prompt.DESCRIPTOR.fields_by_name, *texts]
    parts = {name: text.replace("%", "%%") for name, text in texts.items()} | dict.fromkeys(
        own, "%s"
    )
    return (
        "{" + ",".join(f'"{name}":{parts[name]}' for name in sorted(parts, key=order.index)) + "}"
    )


def _position(position: Position) -> str:
    you, opponent = position.you.SerializeToString(), position.opponent.SerializeToString()
    return f'{{"you":{_side(you)},"opponent":{_side(opponent)}}}'


@lru_cache(1024)
def _side(encoded: bytes) -> str:
    side = Side.FromString(encoded)
    return (
        f'{{"points":{str(side.points[:]).replace(" ", "")},"reserve":{side.reserve},'
        f'"bar":{side.bar},"off":{side.off},"scored_last":{_BOOLEANS[side.scored_last]}}}'
    )
