"""Clocks, as immutable values that are told the time. All times are in milliseconds."""

import re
from decimal import Decimal
from typing import NamedTuple

from barpoint_referee.errors import InputError, quoted, unknown

RESTART_GRACE_MS = 60_000
_LONGEST_MS = 24 * 3_600_000
_FULLEST_BANK_MS = 20 * _LONGEST_MS  # so that a bank and a delay still fit a signed 32 bits
_UNITS = {"h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_DURATION_PART = r"(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})(ms|h|m|s)"
_EXAMPLES = "write move=5s, bank=60s,increment=1s, bank=2m,delay=12s or none"


class Clock(NamedTuple):
    """The time that a match allows. A limit of 0 does not apply."""

    move_ms: int = 0
    bank_ms: int = 0
    increment_ms: int = 0
    delay_ms: int = 0
    lag_ms: int = 100
    away_ms: int = 10_000

    def __str__(self) -> str:
        parts = [
            f"{field.removesuffix('_ms')}={write_duration(value)}"
            for field, value, default in zip(self._fields, self, Clock(), strict=True)
            if value != default
        ]
        return ",".join(parts if self.move_ms or self.bank_ms else ["none", *parts])


DEFAULT_CLOCK = Clock(move_ms=10_000)


class SeatClock(NamedTuple):
    """One seat's time.

    While it runs, time is taken first from `grace_ms`, then from `away_ms` if the bot is absent or
    catching up, then from the decision's lag allowance, and only then charged.
    """

    clock: Clock
    bank_ms: int
    away_ms: int
    grace_ms: int = 0
    present: bool = False
    used_ms: int = 0  # of this decision, the lag allowance included
    running_since: int | None = None
    catch_up_ms: int = 0  # how long a bot that is back may still count as away

    @classmethod
    def full(cls, clock: Clock) -> "SeatClock":
        """A seat's clock at the start of a match."""
        return cls(clock, clock.bank_ms, clock.away_ms)

    @property
    def charged_ms(self) -> int:
        """What this decision had cost when the clock was last stopped or started."""
        return max(0, self.used_ms - self.clock.lag_ms)

    @property
    def allowed_ms(self) -> int | None:
        """The most that this decision may be charged, if there is a limit."""
        clock = self.clock
        if not clock.bank_ms:
            return clock.move_ms or None
        from_bank = self.bank_ms + clock.delay_ms
        return min(from_bank, clock.move_ms or from_bank)

    @property
    def deadline(self) -> int | None:
        """The last moment at which an answer is in time, if the clock runs and has a limit."""
        if self.running_since is None or (allowed := self.allowed_ms) is None:
            return None
        return self.running_since + self._waiting_ms + self.clock.lag_ms + allowed - self.used_ms

    @property
    def _waiting_ms(self) -> int:
        """How long it can run before its bot counts as thinking."""
        if self.present and self.catch_up_ms < self.away_ms:
            return self.grace_ms + self.catch_up_ms
        return self.grace_ms + self.away_ms

    def time_left(self, now: int) -> int | None:
        """What this decision may still be charged, if there is a limit."""
        allowed = self.allowed_ms
        if allowed is None:
            return None
        used_ms, since = self.used_ms, self.running_since
        if since is not None and (thinking_ms := now - since - self._waiting_ms) > 0:
            used_ms += thinking_ms
        return allowed - max(0, used_ms - self.clock.lag_ms)

    # These three run for each decision, and each saves 3% of it or more by not calling `_replace`.

    def started(self, now: int) -> "SeatClock":
        """The clock once its seat is prompted."""
        clock, bank_ms, away_ms, grace_ms, present, used_ms, _, catch_up_ms = self
        return SeatClock(clock, bank_ms, away_ms, grace_ms, present, used_ms, now, catch_up_ms)

    def stopped(self, now: int) -> "SeatClock":
        """The clock with the time up to `now` accounted for."""
        if self.running_since is None:
            return self
        elapsed = now - self.running_since
        clock, bank_ms, away_ms, grace_ms, present, used_ms, _, catch_up_ms = self
        if grace_ms or catch_up_ms or not present:  # a test that saves 2% of a decision
            grace = min(grace_ms, elapsed)
            away = min(self._waiting_ms, elapsed) - grace
            elapsed -= grace + away
            grace_ms, away_ms = grace_ms - grace, away_ms - away
            catch_up_ms = max(0, catch_up_ms - away)
        used_ms += elapsed
        return SeatClock(clock, bank_ms, away_ms, grace_ms, present, used_ms, None, catch_up_ms)

    def decided(self) -> "SeatClock":
        """A stopped clock once its decision is made: the bank pays, and gains the increment."""
        clock, bank = self.clock, self.bank_ms
        if clock.bank_ms:
            paid = max(0, self.charged_ms - clock.delay_ms)
            bank = min(bank - paid + clock.increment_ms, _FULLEST_BANK_MS)
        grace_ms = 0 if self.present else self.grace_ms  # a bot that answers has caught up
        return SeatClock(clock, bank, self.away_ms, grace_ms, self.present)

    def arrived(self, now: int, catch_up_ms: int = 0) -> "SeatClock":
        """The clock once its bot has come.

        Time to catch up comes out of what it could have stayed away for, so it buys none.
        """
        clock = self._counted_up_to(now)
        grace_ms = min(catch_up_ms, clock.grace_ms)
        return clock._replace(present=True, grace_ms=grace_ms, catch_up_ms=catch_up_ms - grace_ms)

    def left(self, now: int) -> "SeatClock":
        """The clock once its bot has gone."""
        return self._counted_up_to(now)._replace(present=False, grace_ms=0)

    def _counted_up_to(self, now: int) -> "SeatClock":
        return self if self.running_since is None else self.stopped(now).started(now)

    def excused(self, since: int, now: int) -> "SeatClock":
        """An absent seat's clock, if its absence has been the referee's fault `since` then."""
        if self.running_since is None:
            return self._replace(grace_ms=RESTART_GRACE_MS)
        before = self.stopped(max(since, self.running_since))
        return before._replace(grace_ms=RESTART_GRACE_MS, running_since=now)

    def restarted(self) -> "SeatClock":
        """The clock after a restart of the referee: what was not logged is not charged."""
        return self._replace(present=False, grace_ms=RESTART_GRACE_MS, running_since=None)


def read_clock(text: str, like: Clock = DEFAULT_CLOCK) -> Clock:
    """Read a clock such as `move=5s`, `bank=60s,increment=1s` or `none`.

    Unless it gives them, it has the lag and the time away of the clock that it is `like`.
    """
    parts = [part for part in "".join(text.lower().split()).split(",") if part]
    values: dict[str, int] = {}
    for part in parts:
        if part == "none":
            continue
        key, equals, value = part.partition("=")
        if not equals:
            raise InputError(f"cannot read the clock {quoted(text)}: {_EXAMPLES}")
        if f"{key}_ms" not in Clock._fields:
            raise unknown("clock setting", key, (f.removesuffix("_ms") for f in Clock._fields))
        if f"{key}_ms" in values:
            raise InputError(f"the clock {quoted(text)} sets {key} twice")
        values[f"{key}_ms"] = read_duration(value)
    clock = Clock(**{"lag_ms": like.lag_ms, "away_ms": like.away_ms} | values)
    if values.get("move_ms") == 0 or values.get("bank_ms") == 0:
        raise InputError(f"the clock {quoted(text)} leaves no time to think: for no limit use none")
    if (clock.increment_ms or clock.delay_ms) and not clock.bank_ms:
        raise InputError(f"the clock {quoted(text)} has no bank to add to: {_EXAMPLES}")
    if ("none" in parts) == bool(clock.move_ms or clock.bank_ms):
        raise InputError(f"the clock {quoted(text)} needs either a limit or none: {_EXAMPLES}")
    return clock


def read_duration(text: str) -> int:
    """Read a duration such as `250ms`, `1.5s` or `1m30s`."""
    compact = "".join(text.lower().split())
    if compact != "0" and not re.fullmatch(f"(?:{_DURATION_PART})+", compact, re.ASCII):
        raise InputError(
            f"cannot read the duration {quoted(text)}: write a number and ms, s, m or h, as in 5s"
        )
    parts = re.findall(_DURATION_PART, compact)
    total = sum(Decimal(number) * _UNITS[unit] for number, unit in parts)
    if total > _LONGEST_MS:
        raise InputError(f"the duration {quoted(text)} is over the limit of 24h")
    if total != int(total):
        raise InputError(f"the duration {quoted(text)} is not a whole number of milliseconds")
    return int(total)


def write_duration(ms: int) -> str:
    """Write a duration in the largest unit that holds it exactly."""
    unit = next(unit for unit, size in _UNITS.items() if ms % size == 0) if ms else "s"
    return f"{ms // _UNITS[unit]}{unit}"
