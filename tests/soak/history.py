"""A database with many real, short logs, written through the store's own Writer."""

import itertools
import random

from barpoint.v1 import play_pb2, tournament_pb2
from barpoint_referee.match.chance import SECRET_BYTES, Chance
from barpoint_referee.match.machine import Match
from barpoint_referee.match.terms import Lineup, Terms, announcement
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_referee.tournament.plan import read_plan
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.store.database import Database
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.store.writer import NewMatch, Writer
from tests.support.scribe import claim_tournament

RARE = 60  # matches of each rare kind: more than a page


def write_history(path, matches):
    """Returns the id of a match from the middle.

    The rare kinds are the oldest, so a query that walks back from the newest pays for it.
    The tournament "big" has nine in ten of the matches.
    """
    chance = random.Random(0)
    grasshopper = Terms(make_variant("grasshopper"))
    regulars = [f"bot-{number}" for number in range(10)]
    with Database(str(path), create=True, durable=False) as database:
        store, writer = Tournaments(database), Writer(database, served=False)
        unfinished = [_entry(grasshopper, Lineup(("bot-0", "gone")), chance, ends=False)]
        unfinished += [
            _entry(grasshopper, Lineup(("gone", "bot-0")), chance, ends=False)
            for _ in range(RARE - 1)
        ]
        writer.commit(unfinished)
        fixtures = itertools.chain(
            _tournament(database, writer, "small", "backgammon", ["bot-0", "rare"], RARE),
            _tournament(database, writer, "big", "grasshopper", regulars, matches // 50),
            itertools.repeat((grasshopper, Lineup(("bot-0", "bot-1")))),
        )
        entries = (_entry(*each, chance) for each in itertools.islice(fixtures, matches - RARE))
        firsts = []
        while batch := list(itertools.islice(entries, 500)):
            store.save_subtotals(
                "big"
            )  # as its runner does, at most this many results before the end
            assert not writer.commit(batch)
            firsts.append(batch[0].match_id)
        writer.close()
    return firsts[len(firsts) // 2]


def _tournament(database, writer, name, variant, bots, matches_a_tie):
    store = Tournaments(database)
    entrants = [tournament_pb2.Entrant(name=bot) for bot in bots]
    plan = read_plan(
        tournament_pb2.TournamentPlan(
            name=name, variant=variant, bots=entrants, matches=matches_a_tie
        )
    )
    store.add(plan)
    rounds = next_rounds(Ledger(plan, [], []))
    store.add_rounds(name, rounds, 0, claim_tournament(database, writer, name))
    ledger = Ledger(plan, rounds, [])
    for tie in ledger.ties:
        for due in ledger.due(tie):
            yield plan.terms, Lineup(due.bots, name, due.round, due.slot, due.pair)


def _entry(terms, lineup, chance, *, ends=True):
    """A match in which a seat resigns after one or two actions."""
    secret = chance.randbytes(SECRET_BYTES)
    match = Match(chance.randbytes(6).hex(), terms, lineup, Chance(secret))
    live = LiveMatch(match, lambda _: None, new=NewMatch(announcement(terms, lineup, ""), secret))
    match.arrive(0, 0)
    match.arrive(1, 0)
    for choice in [{"index": 0}] * chance.randint(1, 2) + [{"action": "resign"}] * ends:
        match.start_clock(0)
        answer = play_pb2.Answer(seq=match.decision.seq, **choice)
        assert match.answer(match.decision.seat, answer, 0) is None
    live.queue_events()
    return live.take_update()
