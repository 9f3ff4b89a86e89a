"""A bot's output, with a line before each part that says during which decision it came."""

import re

from barpoint_client.engines.engine import Question
from barpoint_server.bots.output import BotLog

_MARK = re.compile(rb"barpoint: match (\S{1,40}), after event (\d{1,9}):\n")


class DecisionLog:
    """One process's way into its file. A decision in which it says nothing gets no line."""

    def __init__(self, log: BotLog, *, marks: bool) -> None:
        self.file = log.file
        self._log = log
        self._marks = marks
        self._unmarked: Question | None = None
        self._in_mid_line = False

    def begin(self, question: Question) -> None:
        if self._marks:
            self._unmarked = question

    def write(self, output: bytes) -> None:
        question, self._unmarked = self._unmarked, None
        if question:
            mark = f"barpoint: match {question.match_id}, after event {question.seq}:\n"
            output = b"\n" * self._in_mid_line + mark.encode() + output
        self._in_mid_line = not output.endswith(b"\n")
        self._log.write(output)


def by_decision(output: bytes, match_id: str) -> list[tuple[int, bytes]]:
    """Its parts without those lines, each with its prompt's seq, or 0 if none is known."""
    first, *rest = _MARK.split(output)
    marked = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    parts = [(int(seq) if match == match_id.encode() else 0, text) for match, seq, text in marked]
    return [(seq, text) for seq, text in [(0, first), *parts] if text]
