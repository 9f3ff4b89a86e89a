"""What `verify` finds between the matches of a tournament, in a database and in its export."""

import contextlib
import copy
import itertools
import secrets

import pytest

from barpoint.v1.tournament_pb2 import Ruling
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import read_clock
from barpoint_referee.match.results import result_of
from barpoint_referee.match.terms import Lineup
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_server.store import schema
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader, Selection
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.store.writer import LogUpdate, NewMatch, Writer
from barpoint_server.verify.verdict import verify_database, verify_logs
from tests.referee.match.driver import Table
from tests.referee.tournament.paper import plan_of
from tests.support.scribe import claim_tournament

_seconds = itertools.count(1_800_000_000)


def stamped(table, match_id):
    """Its log under this id, a second an event, and after every earlier log."""
    for event in table.log:
        event.match_id, event.at.seconds = match_id, next(_seconds)
    return table.log


def resigned(match_id, bots=("ann", "bob"), secret=None, **place):
    chance = Chance(secret or secrets.token_bytes(32))
    table = Table(chance=chance, lineup=Lineup(bots, **place))
    table.play("resign")
    return stamped(table, match_id)


def in_slot(match_id, slot=1, **place):
    return resigned(match_id, tournament="cup", round=1, slot=slot, **place)


def renamed(log, match_id, later=0):
    log = copy.deepcopy(log)
    for event in log:
        event.match_id = match_id
        event.at.seconds += later
    return log


def as_released(log):
    log[0].match_started.ClearField("max_decisions")
    return log


def faults(verdict):
    return {fault.match_id: fault.fault for fault in verdict.faults}


def only_fault(*logs):
    verdict = verify_logs(logs)
    (fault,) = verdict.faults
    assert not verdict.ok
    assert fault.match_id == logs[-1][0].match_id
    return fault.fault


def test_the_same_match_twice_is_named():
    log = resigned("a")
    assert only_fault(log, resigned("b"), log) == "the same match is there twice"


@pytest.mark.parametrize("log", [resigned("a"), in_slot("a"), as_released(in_slot("a"))])
def test_a_copy_under_a_new_id_is_named(log):
    assert only_fault(log, renamed(log, "b")).startswith("it is a copy of match a")


def test_a_copy_with_other_times_is_named_in_its_slot_in_another_and_if_it_was_sought():
    log, sought = in_slot("a"), resigned("a", seek_ids=("1", "2"))
    moved = renamed(log, "b", later=60)
    moved[0].match_started.slot = 3

    assert "a is also in slot 1 of round 1 of 'cup'" in only_fault(log, renamed(log, "b", later=60))
    assert "has the dice of match a" in only_fault(log, moved)
    assert "has the dice of match a" in only_fault(sought, renamed(sought, "b", later=60))


def test_a_pair_must_change_seats_and_a_tournament_keep_its_terms():
    pair = [in_slot(name, slot, pair=1, secret=bytes(32)) for slot, name in enumerate("ab", 1)]
    assert "the same seats as in match a" in only_fault(*pair)

    edited = in_slot("b", 2)
    edited[0].match_started.max_decisions = 900
    assert "differs in max_decisions from match a" in only_fault(in_slot("a"), edited)


def test_a_match_is_replaced_once_and_in_its_own_slot():
    first, rematch = in_slot("a"), in_slot("b", rematch_of="a")
    assert "b is also in slot 1" in only_fault(first, rematch, in_slot("c", rematch_of="a"))
    assert "not in its slot" in only_fault(first, in_slot("c", 2, rematch_of="a"))


def test_released_matches_may_share_a_slot_only_one_after_the_other():
    first, second = as_released(in_slot("a")), as_released(in_slot("b"))
    verdict = verify_logs([first, second])
    assert (verdict.ok, verdict.rematches) == (True, 1)
    assert "also in slot 1" in only_fault(first, renamed(second, "b", later=-len(first) + 1))


def test_any_part_of_an_honest_export_verifies():
    seeded, shared = bytes(range(32)), bytes(32)
    logs = [
        as_released(in_slot("a")),
        in_slot("b", rematch_of="a"),
        in_slot("c", rematch_of="b"),
        in_slot("d", 3, pair=2, secret=shared),
        in_slot("e", 4, pair=2, secret=shared, bots=("bob", "ann")),
        resigned("f", secret=seeded, round=1, slot=1),
        resigned("g", secret=seeded, round=1, slot=1),
        resigned("h", secret=seeded, round=1, slot=1, tournament="rerun"),
    ]
    for part in (logs, logs[::-1], *itertools.combinations(logs, 2)):
        assert faults(verify_logs(part)) == {}
    assert verify_logs(logs).rematches == 2


def test_a_time_out_that_comes_with_its_prompt_is_named():
    table = Table(clock="move=500ms")
    table.tick(after=900)
    log = stamped(table, "a")
    assert verify_logs([log]).ok
    for event in log:
        event.at.CopyFrom(log[0].at)
    assert only_fault(log) == "it is a time-out after 900 ms, but comes 0 ms after its prompt"


def test_a_calendar_that_is_set_back_is_no_fault():
    table = Table(clock="move=500ms")
    table.tick(after=900)
    log = stamped(table, "a")
    for event in log[-2:]:
        event.at.seconds -= 5
    assert verify_logs([log]).ok


class Cup:
    """A stored tournament, whose matches are resigned at once. They are m1, m2 and so on."""

    def __init__(self, database, writer, bots=("ann", "bob"), **keys):
        self.database, self.writer, self.store = database, writer, Tournaments(database)
        self.store.add(plan_of(bots, clock="none", **keys))
        self.owner = claim_tournament(database, writer)
        self._numbers = itertools.count(1)

    def due(self):
        while rounds := next_rounds(self.store.ledger("cup")):
            self.store.add_rounds("cup", rounds, len(self.store.load("cup").rulings), self.owner)
        ledger = self.store.ledger("cup")
        return [fixture for tie in ledger.ties for fixture in ledger.due(tie)]

    def play(self, fixture, secret=None, rematch_of="", **terms):
        match_id = f"m{next(self._numbers)}"
        planned = self.store.load("cup").dice_secret(fixture)
        secret = secret or planned or secrets.token_bytes(32)
        lineup = Lineup(fixture.bots, "cup", *fixture[:3], rematch_of=rematch_of)
        table = Table(chance=Chance(secret), lineup=lineup, **terms)
        table.play("resign")
        bodies = [event.SerializeToString() for event in stamped(table, match_id)]
        new = NewMatch(table.log[0].match_started, secret)
        self.writer.commit([LogUpdate(match_id, 1, bodies, new, result_of(table.match))])

    def play_all(self):
        while due := self.due():
            for fixture in due:
                self.play(fixture)
        return self

    def delete(self, number, tables=("matches", "events", "feed")):
        with self.database.writing() as connection:
            for table in map(schema.metadata.tables.get, tables):
                column = table.c.number if table is schema.matches else table.c.match
                connection.execute(table.delete().where(column == number))

    def verdict(self):
        return verify_database(self.database)


@pytest.fixture
def cup(tmp_path):
    with (
        Database(str(tmp_path / "cup.db"), create=True, durable=False) as database,
        contextlib.closing(Writer(database, served=False)) as writer,
    ):
        yield lambda *bots, **keys: Cup(database, writer, *bots, **keys)


@pytest.mark.parametrize("form", ["round-robin", "gauntlet", "swiss", "knockout"])
def test_a_tournament_verifies_at_each_step_and_in_any_order(cup, form):
    cup = cup(["ann", "bob", "cy"], format=form, paired=True)
    while due := cup.due():
        cup.play(due[-1])  # as a cluster may store them
        cup.store.save_subtotals("cup")
        assert cup.verdict().ok
    reader = MatchReader(cup.database)
    logs = [reader.load(match_id).events for match_id in reader.ids(Selection())]
    assert verify_logs(logs) == cup.verdict()


def test_a_tournament_that_finished_without_a_match_verifies(cup):
    cup = cup()
    cup.due()
    cup.store.add_ruling("cup", Ruling(withdraw={"bot": "bob"}))
    cup.store.save_subtotals("cup")
    assert cup.store.finish("cup", 1, cup.owner)
    assert cup.verdict().ok


def test_unplayed_matches_are_counted_and_not_walked(cup):
    cup = cup([f"bot-{number}" for number in range(26)], matches=2_000_000)
    cup.store.add_rounds("cup", next_rounds(cup.store.ledger("cup")), 0, cup.owner)
    ledger = cup.store.ledger("cup")
    cup.play(next(ledger.due(ledger.ties[-1])))
    assert cup.verdict().unplayed == {"cup": 325 * 2_000_000 - 1}


def test_rulings_raise_no_false_alarm(cup):
    cup = cup(["ann", "bob", "cy", "di"], format="swiss")
    cup.play(cup.due()[0])
    cup.store.add_ruling("cup", Ruling(withdraw={"bot": cup.due()[0].bots[0]}))
    cup.play(cup.due()[0])
    cup.store.save_subtotals("cup")
    cup.store.add_ruling("cup", Ruling(set={"clock": "move=7s"}))
    cup.store.add_ruling("cup", Ruling(rematch={"match_ids": ["m1"]}))
    assert (cup.verdict().ok, cup.verdict().unplayed) == (True, {"cup": 1})
    cup.play(cup.due()[0], rematch_of="m1", clock="move=7s")
    assert (cup.verdict().ok, cup.verdict().rematches) == (True, 1)


@pytest.mark.parametrize("number", [2, 3])
def test_a_deleted_row_is_named_by_its_events(database, writer, number):
    cup = Cup(database, writer, matches=3).play_all()
    cup.delete(number, ["matches", "feed"])
    verdict = cup.verdict()
    assert not verdict.ok
    assert verdict.missing == [f"the row of match m{number} of 'cup', whose events are still there"]


def test_a_match_deleted_from_every_table_leaves_a_gap(cup):
    cup = cup(matches=3).play_all()
    cup.delete(2)
    assert cup.verdict().missing == ["the match numbered 2 in the table matches"]


@pytest.mark.parametrize("finished", [False, True])
def test_a_deleted_last_match_is_named_by_the_subtotals_or_the_end(database, writer, finished):
    cup = Cup(database, writer, matches=3).play_all()
    if finished:
        cup.store.finish("cup", 0, cup.owner)
    else:
        cup.store.save_subtotals("cup")
    cup.delete(3)
    assert cup.verdict().missing == ["the match in slot 3 of round 1 of 'cup', ann v bob"]


def test_a_deleted_match_is_named_by_a_later_round_and_by_a_ruling(cup):
    cup = cup(["ann", "bob", "cy", "di"], format="knockout")
    for fixture in cup.due():
        cup.play(fixture)
    cup.store.add_ruling("cup", Ruling(award={"match_id": "m2", "winner": "cy"}))
    cup.due()
    cup.delete(2)
    assert cup.verdict().missing == [
        "match m2 of 'cup', which a ruling names",
        "the match in slot 2 of round 1 of 'cup', bob v cy",
    ]


def test_a_deleted_ruling_or_plan_is_named(cup):
    cup = cup().play_all()
    for kind in ("pause", "resume"):
        cup.store.add_ruling("cup", Ruling(**{kind: {}}))
    with cup.database.writing() as connection:
        connection.execute(schema.rulings.delete().where(schema.rulings.c.number == 1))
        connection.execute(schema.tournaments.delete())
    assert cup.verdict().missing == ["the plan of 'cup'", "a ruling of 'cup'"]


@pytest.mark.parametrize(
    ("place", "terms", "words"),
    [
        ({"slot": 1, "bots": ("ann", "bob")}, {}, "m1 is also in slot 1 of round 1 of 'cup'"),
        ({}, {"rematch_of": "m1"}, "a rematch of 'm1', but none was ruled"),
        ({"bots": ("ann", "bob")}, {}, "seats or pair are not those of slot 2"),
        ({"bots": ("ann", "eve")}, {}, "seats or pair are not those of slot 2"),
        ({"slot": 4}, {}, "not those of slot 4"),
        ({}, {"points": 3}, "it has points = 3, and the plan of 'cup' has 0"),
        ({}, {"max_decisions": 9}, "it has max_decisions = 9"),
        ({}, {"variant": "backgammon"}, "it has variant = backgammon"),
        ({}, {"clock": "move=1h"}, f"it has the clock {read_clock('move=1h')}"),
        ({}, {"secret": bytes(32)}, "its dice are not those"),
    ],
)
def test_a_match_that_the_plan_does_not_have_is_named(cup, place, terms, words):
    cup = cup(matches=2, seed="1")
    first, second = cup.due()
    cup.play(first)
    cup.play(second._replace(**place), **terms)
    ((match_id, fault),) = faults(cup.verdict()).items()
    assert match_id == "m2"
    assert words in fault
