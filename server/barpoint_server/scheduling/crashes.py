"""Counting a bot's crashes across batches, since one may be too short to see enough of them."""

from collections import Counter

import structlog

from barpoint.v1 import game_pb2
from barpoint_referee.match.results import MatchResult
from barpoint_server.bots.output import BotError, WorkerOutputs, kind_of_crash, telling_line
from barpoint_server.bots.supervisor import CRASHES_IN_A_ROW

log = structlog.get_logger()


class Crashes:
    """How many each bot has had in a row."""

    def __init__(self, outputs: WorkerOutputs) -> None:
        self._outputs = outputs
        self._in_a_row = Counter[str]()
        self._reported: set[str] = set()

    def count(self, result: MatchResult) -> BotError | None:
        """The error for a bot that has now crashed too often."""
        if result.ending == game_pb2.ENDING_CRASHED and result.winner is not None:
            del self._in_a_row[result.seats[result.winner].bot]
            return self._add(result.seats[1 - result.winner].bot)
        if result.ending != game_pb2.ENDING_NO_SHOW:
            for seat in result.seats:
                del self._in_a_row[seat.bot]
        return None

    def _add(self, bot: str) -> BotError | None:
        self._in_a_row[bot] += 1
        error = self._outputs.error_of(bot, f"{bot} crashed {CRASHES_IN_A_ROW} times in a row")
        if bot not in self._reported:
            self._reported.add(bot)
            said = telling_line(error.output)
            log.warning("a bot crashed", bot=bot, said=said, output=str(error.path))
        if self._in_a_row[bot] != CRASHES_IN_A_ROW:
            return None
        return self._outputs.error_of(bot, error.what + kind_of_crash(error.output))
