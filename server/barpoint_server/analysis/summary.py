"""What `analyse` says of each bot, over many matches."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from barpoint.v1 import event_pb2
from barpoint_referee.match.terms import terms_from
from barpoint_referee.match.walk import walk
from barpoint_referee.rules.notation import write_dice
from barpoint_referee.stats.sums import PairSums
from barpoint_server.store.analysis import Finding, luck_in

Document = dict[str, Any]

_DIGITS = 4


@dataclass
class _Record:
    """One bot's, in one variant."""

    errors: PairSums = field(default_factory=PairSums)  # a sample for each match
    games: int = 0
    luck: float = 0.0
    worst: list[Document] = field(default_factory=list)


class Summary:
    """Give it each match. Errors in different variants are not of a size, so they stay apart."""

    def __init__(self, worst: int, ask_command: Callable[[str, int], str]) -> None:
        """`ask_command` is given a match's id and a prompt's seq."""
        self.matches = 0
        self.imported = 0
        self._worst = worst
        self._ask_command = ask_command
        self._records: dict[tuple[str, str], _Record] = {}

    def add(self, events: Sequence[event_pb2.Event], findings: Sequence[Finding]) -> None:
        started = events[0].match_started
        self.matches += 1
        self.imported += started.imported
        for seat, bot in enumerate(started.bots):
            record = self._records.setdefault((started.variant, bot), _Record())
            record.games += sum(event.HasField("game_started") for event in events)
            record.luck += luck_in(findings).points * (-1 if seat else 1)
            if own := [each for each in findings if each.seat == seat and each.error is not None]:
                record.errors = record.errors.plus(sum(f.error or 0 for f in own), len(own))
                self._keep_worst(record, events, own)

    def bots(self) -> list[Document]:
        """In each variant, those that err least come first."""
        bots = [_document(bot, variant, each) for (variant, bot), each in self._records.items()]
        return sorted(bots, key=_place)

    def _keep_worst(
        self, record: _Record, events: Sequence[event_pb2.Event], findings: Sequence[Finding]
    ) -> None:
        least = record.worst[-1]["error"] if len(record.worst) >= self._worst > 0 else 0
        errors = {f.seq: f for f in findings if f.better and round(f.error or 0, _DIGITS) >= least}
        notation = terms_from(events[0].match_started).variant.notation
        for event, game, *_ in walk(events) if errors else ():
            if game and (finding := errors.get(event.seq)):
                record.worst.append(
                    {
                        "match_id": event.match_id,
                        "seq": event.seq,
                        "position": notation.write(game.position),
                        "dice": game.dice and write_dice(game.dice),
                        "action": event.acted.action,
                        "better": finding.better,
                        "error": round(finding.error or 0, _DIGITS),
                        "ask": self._ask_command(event.match_id, event.seq - 1),
                    }
                )
        record.worst = heapq.nlargest(
            self._worst,
            record.worst,
            key=lambda each: (each["error"], each["match_id"], each["seq"]),
        )


def _document(bot: str, variant: str, record: _Record) -> Document:
    errors = record.errors
    mean = errors.gain / errors.size if errors.size else None
    interval = errors.mean()
    return {
        "name": bot,
        "variant": variant,
        "games": record.games,
        "decisions": int(errors.size),
        "error_per_decision": _rounded(mean),
        "error_per_decision_low": interval and _rounded(max(interval.low, 0)),
        "error_per_decision_high": interval and _rounded(interval.high),
        "luck_per_game": _rounded(record.luck / record.games if record.games else None),
        "worst": record.worst,
    }


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, _DIGITS) + 0.0


def _place(bot: Document) -> tuple[str, bool, float, str]:
    error = bot["error_per_decision"]
    return bot["variant"], error is None, error or 0, bot["name"]
