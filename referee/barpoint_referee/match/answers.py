"""Working out which action an answer means."""

from typing import NamedTuple

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import ActionError, AmbiguousActionError, UnreadableActionError
from barpoint_referee.rules.variant import Actions

RESIGN = "resign"


class Refusal(NamedTuple):
    """Why an answer was not accepted."""

    reason: game_pb2.RejectionReason.ValueType
    message: str
    action: str = ""  # as the bot gave it


def read_answer(answer: play_pb2.Answer, actions: Actions) -> int | str | Refusal:
    """The index of the action that an answer picks, or RESIGN, or why it picks none."""
    is_text = not answer.HasField("index")
    if is_text and limits.exceeds(answer.action, limits.ACTION_BYTES):
        return _too_long(answer, "action", limits.ACTION_BYTES)
    if answer.comment and limits.exceeds(answer.comment, limits.COMMENT_BYTES):
        return _too_long(answer, "comment", limits.COMMENT_BYTES)
    if is_text:
        return read_text(answer.action, actions)
    if (index := answer.index) < len(actions):
        return index
    message = f"there is no action {index}: the indexes run from 0 to {len(actions) - 1}"
    return Refusal(game_pb2.REJECTION_REASON_ILLEGAL, message, _as_given(answer))


def read_text(text: str, actions: Actions) -> int | str | Refusal:
    """The index of the action that a text means, or RESIGN, or why it means none."""
    word = text.strip().lower()
    if word == RESIGN:
        return RESIGN
    if not word:
        return Refusal(game_pb2.REJECTION_REASON_EMPTY, "the answer has no index or action", text)
    if word == "pass":
        message = "a seat that has a legal action may not pass"
        return Refusal(game_pb2.REJECTION_REASON_ILLEGAL, message, text)
    try:
        return actions.find(text)
    except UnreadableActionError as error:
        return Refusal(game_pb2.REJECTION_REASON_UNREADABLE, str(error), text)
    except AmbiguousActionError as error:
        return Refusal(game_pb2.REJECTION_REASON_AMBIGUOUS, str(error), text)
    except ActionError as error:
        return Refusal(game_pb2.REJECTION_REASON_ILLEGAL, str(error), text)


def _as_given(answer: play_pb2.Answer) -> str:
    if answer.HasField("index"):
        return str(answer.index)
    return limits.clip(answer.action, limits.ACTION_BYTES)


def _too_long(answer: play_pb2.Answer, part: str, limit: int) -> Refusal:
    message = f"the {part} is over {limit} bytes long"
    return Refusal(game_pb2.REJECTION_REASON_TOO_LONG, message, _as_given(answer))
