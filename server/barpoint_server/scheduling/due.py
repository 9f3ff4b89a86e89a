"""The matches that a tournament could start now."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from barpoint_referee.match.results import MatchResult
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.schedule import Fixture, Tie

TieKey = tuple[int, Tie]  # with its round
Place = tuple[int, int]  # a round and a slot


class DueMatches:
    """The ties that have a match to start, in the order of the schedule, and by bot."""

    def __init__(
        self, ledger: Ledger, results: Iterable[MatchResult] = (), running: Collection[Place] = ()
    ) -> None:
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
                for bot in tie.bots:
                    self._by_bot[bot][key] = None

    def __len__(self) -> int:
        return len(self._ties)

    def __contains__(self, key: TieKey) -> bool:
        return key in self._ties

    def __iter__(self) -> Iterator[TieKey]:
        return iter(self._ties)

    def of(self, bot: str) -> Collection[TieKey]:
        return self._by_bot.get(bot, ())

    def opponents(self, bot: str) -> Iterator[str]:
        return (second if first == bot else first for _, (first, second) in self.of(bot))

    def next_of(self, key: TieKey) -> Fixture:
        return self._ties[key][0]

    def rematch_of(self, fixture: Fixture) -> str:
        """The id of the latest match in its slot that was set aside, if any was."""
        return self._set_aside.get((fixture.round, fixture.slot), "")

    def take(self, key: TieKey) -> Fixture:
        """A tie's next match, which is then no longer due."""
        fixture, rest = self._ties[key]
        if following := next(rest, None):
            self._ties[key] = following, rest
        else:
            del self._ties[key]
            for bot in key[1]:
                del self._by_bot[bot][key]
        return fixture

    def clear(self) -> None:
        self._ties.clear()
        self._by_bot.clear()


class ReadyTies:
    """The due ties whose bots both have room, earliest first, without reading the whole schedule.

    They are in a heap, and what has changed is found out at its top.
    """

    def __init__(self, due: DueMatches, has_room: Callable[[str], bool]) -> None:
        self._due = due
        self._has_room = has_room
        self._free: set[str] = set()
        self._heap: list[tuple[Place, TieKey]] = []
        self._in_heap: set[TieKey] = set()

    def update_bot(self, bot: str) -> None:
        """Call whenever a bot may have gained room."""
        if bot in self._free or not self._has_room(bot):
            return
        self._free.add(bot)
        for key in self._due.of(bot):
            if key not in self._in_heap and self._free.issuperset(key[1]):
                fixture = self._due.next_of(key)
                heapq.heappush(self._heap, ((fixture.round, fixture.slot), key))
                self._in_heap.add(key)

    def first(self) -> TieKey | None:
        while self._heap:
            key = self._heap[0][1]
            if key in self._due and all(map(self._is_still_free, key[1])):
                return key
            heapq.heappop(self._heap)
            self._in_heap.remove(key)
        return None

    def _is_still_free(self, bot: str) -> bool:
        if bot in self._free and not self._has_room(bot):
            self._free.remove(bot)
        return bot in self._free
