"""The matches that a tournament could start now."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from barpoint_referee.match.results import MatchResult
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.schedule import Fixture, Tie
from barpoint_server.scheduling.turns import Turns

TieKey = tuple[int, Tie]  # with its round
Place = tuple[int, int]  # a round and a slot
_Order = tuple[int, int, int]  # the start of a turn, and then a place


class DueMatches:
    """The ties that have a match to start, those that are furthest behind first, and by bot."""

    def __init__(
        self,
        ledger: Ledger,
        turns: Turns,
        results: Iterable[MatchResult] = (),
        running: Collection[Place] = (),
    ) -> None:
        self._turns = turns
        self._by_turn: defaultdict[int, dict[TieKey, None]] = defaultdict(dict)  # by its start
        self._ties: dict[TieKey, tuple[Fixture, Iterator[Fixture]]] = {}
        self._by_bot: defaultdict[str, dict[TieKey, None]] = defaultdict(dict)
        self._set_aside = {
            (result.round, result.slot): result.match_id
            for result in results
            if result.match_id in ledger.set_aside
        }
        for tie in ledger.ties:
            fixtures = (due for due in ledger.due(tie) if (due.round, due.slot) not in running)
            if first := next(fixtures, None):
                key = tie.round, tie.bots
                self._ties[key] = first, fixtures
                self._by_turn[self.turn_of(key).start][key] = None
                for bot in tie.bots:
                    self._by_bot[bot][key] = None

    def __len__(self) -> int:
        return len(self._ties)

    def __contains__(self, key: TieKey) -> bool:
        return key in self._ties

    def __iter__(self) -> Iterator[TieKey]:
        return (key for start in sorted(self._by_turn) for key in self._by_turn[start])

    def of(self, bot: str) -> Collection[TieKey]:
        return self._by_bot.get(bot, ())

    def opponents(self, bot: str) -> Iterator[str]:
        return (second if first == bot else first for _, (first, second) in self.of(bot))

    def next_of(self, key: TieKey) -> Fixture:
        return self._ties[key][0]

    def turn_of(self, key: TieKey) -> range:
        """The one that a tie's next match is in."""
        return self._turns.around(self.next_of(key).number)

    def rematch_of(self, fixture: Fixture) -> str:
        """The id of the latest match in its slot that was set aside, if any was."""
        return self._set_aside.get((fixture.round, fixture.slot), "")

    def take(self, key: TieKey) -> Fixture:
        """A tie's next match, which is then no longer due."""
        fixture, rest = self._ties[key]
        turn, following = self.turn_of(key), next(rest, None)
        if not (following and following.number in turn):
            del self._by_turn[turn.start][key]
            if not self._by_turn[turn.start]:
                del self._by_turn[turn.start]
        if following:
            self._ties[key] = following, rest
            self._by_turn[self.turn_of(key).start][key] = None
        else:
            del self._ties[key]
            for bot in key[1]:
                del self._by_bot[bot][key]
        return fixture

    def clear(self) -> None:
        self._ties.clear()
        self._by_bot.clear()
        self._by_turn.clear()


class ReadyTies:
    """The due ties whose bots both have room, earliest first, without reading the whole schedule.

    They are in a heap, and what has changed is found out at its top.
    """

    def __init__(self, due: DueMatches, has_room: Callable[[str], bool]) -> None:
        self._due = due
        self._has_room = has_room
        self._free: set[str] = set()
        self._heap: list[tuple[_Order, TieKey]] = []
        self._in_heap: set[TieKey] = set()

    def update_bot(self, bot: str) -> None:
        """Call whenever a bot may have gained room."""
        if bot in self._free or not self._has_room(bot):
            return
        self._free.add(bot)
        for key in self._due.of(bot):
            if key not in self._in_heap and self._free.issuperset(key[1]):
                heapq.heappush(self._heap, (self._order(key), key))
                self._in_heap.add(key)

    def first(self) -> TieKey | None:
        while self._heap:
            order, key = self._heap[0]
            if not (key in self._due and all(map(self._is_still_free, key[1]))):
                heapq.heappop(self._heap)
                self._in_heap.remove(key)
            elif order != (now := self._order(key)):
                heapq.heapreplace(self._heap, (now, key))
            else:
                return key
        return None

    def _order(self, key: TieKey) -> _Order:
        fixture = self._due.next_of(key)
        return self._due.turn_of(key).start, fixture.round, fixture.slot

    def _is_still_free(self, bot: str) -> bool:
        if bot in self._free and not self._has_room(bot):
            self._free.remove(bot)
        return bot in self._free
