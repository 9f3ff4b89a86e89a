"""A tournament on paper: its results are written down, not played."""

from barpoint.v1 import game_pb2
from barpoint.v1.tournament_pb2 import Entrant, Ruling, TournamentPlan
from barpoint_referee.match.results import MatchResult, SeatResult
from barpoint_referee.text.standings_json import standings
from barpoint_referee.tournament.changes import rulings_for
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_referee.tournament.plan import read_plan
from barpoint_referee.tournament.rulings import check_ruling

DRAW, VOID = object(), object()


def plan_of(bots, **keys):
    entrants = [Entrant(name=bot) if isinstance(bot, str) else bot for bot in bots]
    keys = {"name": "cup", "variant": "grasshopper", **keys}
    return read_plan(TournamentPlan(bots=entrants, **keys))


class Paper:
    def __init__(self, bots, **keys):
        self.plan = plan_of(bots, **keys)
        self.rounds, self.results, self.rulings = [], [], []
        self._keys = keys

    @property
    def ledger(self):
        return Ledger(self.plan, self.rounds, self.results, self.rulings)

    @property
    def standings(self):
        return standings(self.ledger)

    def column(self, key):
        """One figure of the standings, for each bot in the order of the plan."""
        return [bot[key] for bot in self.standings["bots"]]

    def due(self):
        """The matches to play, pairing a round first if it is time to."""
        while rounds := next_rounds(self.ledger):
            self.rounds += rounds
        ledger = self.ledger
        return [fixture for tie in ledger.ties for fixture in ledger.due(tie)]

    def record(self, fixture, winner, ending="normal", points=1):
        seats = tuple(SeatResult(bot, points * (bot == winner)) for bot in fixture.bots)
        first, second = fixture.bots
        result = {first: "WIN_SEAT_0", second: "WIN_SEAT_1", DRAW: "DRAW", VOID: "VOID"}[winner]
        match_id = f"a{len(self.results):03}f"
        codes = (
            game_pb2.Result.Value(f"RESULT_{result}"),
            game_pb2.Ending.Value(f"ENDING_{ending.upper()}"),
        )
        self.results.append(MatchResult(match_id, seats, *codes, 1, *fixture[:3]))
        return match_id

    def play(self, bots, winner, **how):
        """Record the next match between two bots, and return its id."""
        fixture = next(each for each in self.due() if set(each.bots) == set(bots))
        return self.record(fixture, winner, **how)

    def finish(self, winner_of=min):
        """By default the first in the alphabet always wins."""
        while fixtures := self.due():
            for fixture in fixtures:
                self.record(fixture, winner_of(fixture.bots))
        return self

    def carry_on(self, bots=None, **keys):
        """With a plan that has these bots and keys, and else those of the last one."""
        given = plan_of(bots or self.ledger.plan.bots, **self._keys | keys)
        self.rulings += rulings_for(given, self.ledger)
        self._keys |= keys
        return self

    def rule(self, **fields):
        ruling = Ruling(**fields)
        check_ruling(ruling, self.ledger, self.results)
        self.rulings.append(ruling)
