"""When a restarted bot asks for a throwaway prompt.

A process that runs out of time is replaced, so a bot that compiles or loads at its first decision
would otherwise be cold, and lose, in every match.
"""

import logging

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee.rules.variants import VARIANTS

log = logging.getLogger("barpoint")


def is_warm_up(match_id: str) -> bool:
    """Whether a match is only there for its throwaway prompt."""
    return match_id.startswith("warm-up")


class WarmUpPolicy:
    """What one bot's processes have shown of their first decisions."""

    def __init__(self) -> None:
        self._cold = True  # the present process has yet to make a play
        self._slow_variant = ""
        self._has_failed = False  # more would only waste time

    def restarted(self) -> None:
        """The bot has a new process."""
        self._cold = True

    def answered(self, prompt: play_pb2.Prompt, answer: play_pb2.Answer) -> None:
        """The process has decided in time, or crashed."""
        if is_warm_up(prompt.match_id):
            self._has_failed = answer.HasField("failure")
            self._cold = False
        elif prompt.kind == game_pb2.PROMPT_KIND_MOVE:  # a bot may leave the cube without thought
            self._cold = False

    def timed_out(self, prompt: play_pb2.Prompt) -> None:
        """The process has let a prompt go unanswered."""
        if is_warm_up(prompt.match_id):
            log.warning("the bot did not answer its throwaway prompt, and gets no more of them")
            self._has_failed = True
        elif self._cold and not self._slow_variant:
            log.warning(
                "that was its process's first decision, so its next processes get a throwaway "
                "prompt first. Loading before the hello is never charged: do it there"
            )
            self._slow_variant = prompt.variant

    def add_to(self, hello: play_pb2.Hello) -> None:
        """Have a hello ask for a throwaway prompt, if the process needs one."""
        if self._cold and self._slow_variant and not self._has_failed:
            hello.warm_up = True
            # The prompt is of the first variant listed.
            others = [name for name in hello.variants or VARIANTS if name != self._slow_variant]
            hello.variants[:] = [self._slow_variant, *others]
