"""Lines that may not be an engine's answer, and how long to wait for another before playing one."""

import re
import time
from enum import Enum, auto

from barpoint.v1 import play_pb2
from barpoint_client.engines.engine import Question
from barpoint_referee.errors import InputError
from barpoint_referee.match.answers import RESIGN
from barpoint_referee.state import State

QUIET_SECONDS = 0.05  # within the default lag allowance
_NO_ACTION_SECONDS = 0.25
_SHARE_OF_TIME_LEFT = 0.5
_SHARE_OF_ALL_TIME = 0.01


class Doubt(Enum):
    """Why a second line may follow."""

    FIRST = auto()  # the process has not yet shown that it writes one line for a prompt
    NO_ACTION = auto()  # the line reads like a remark
    UNNAMED = auto()  # it does not name its prompt, though earlier answers did
    BUSY = auto()  # the engine was slow to read the prompt, perhaps while it answered the last
    BEHIND = auto()  # the last line read like a remark, so this one may have been meant for then


class Waits:
    """The waits for a second line. They are kept rare, since they are on the engine's clock."""

    def __init__(self) -> None:
        self._not_before = dict.fromkeys(Doubt, 0.0)
        self._last_wait = 0.0
        self._last_answer_took = 0.0

    def allow(self, doubt: Doubt | None, asked_at: float, due_at: float, banked: bool) -> float:
        """The seconds to wait now. Time that is `banked` would be missed at later decisions."""
        now = time.monotonic()
        # The true answer takes about as long as the last did, or as this line, which an engine
        # that is a line behind has worked on since the last wait began.
        worked = max(now - asked_at + self._last_wait, self._last_answer_took)
        self._last_wait, self._last_answer_took = 0, now - asked_at
        if doubt and now >= self._not_before[doubt]:
            usual = _NO_ACTION_SECONDS if doubt is Doubt.NO_ACTION else QUIET_SECONDS
            wanted = 2 * worked if doubt in (Doubt.BUSY, Doubt.BEHIND) else usual
            if doubt is Doubt.BUSY and banked:
                wanted = min(wanted, max(usual, (due_at - now) * _SHARE_OF_ALL_TIME))
            if doubt is Doubt.BEHIND:
                wanted = max(wanted, usual)
            self._last_wait = max(0, min(wanted, (due_at - now) * _SHARE_OF_TIME_LEFT))
            self._not_before[doubt] = now + self._last_wait / _SHARE_OF_ALL_TIME
        return self._last_wait


def names_an_action(answer: play_pb2.Answer, prompt: Question) -> bool:
    """Whether it is legal, or at least starts like a move: to list the legal ones is slow."""
    if answer.HasField("index"):
        return answer.index < prompt.action_count
    if re.match(r"\w+ ?/", answer.action) or answer.action.lower() == RESIGN:
        return True
    try:
        State.from_prompt(prompt.message()).after(answer.action)
    except InputError:
        return False
    return True
