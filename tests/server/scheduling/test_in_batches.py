"""A run in batches, with workers that play in this process and do as the test says."""

import asyncio
import contextlib
import secrets

import pytest
import structlog

from barpoint.v1 import game_pb2, play_pb2
from barpoint.v1.tournament_pb2 import Ruling, TournamentPlan
from barpoint_client.specs import read_bot
from barpoint_referee.errors import InputError
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.machine import Match
from barpoint_referee.match.terms import lineup_from, terms_from
from barpoint_referee.tournament.plan import read_plan
from barpoint_referee.tournament.sandbox_limits import SandboxLimits
from barpoint_server.bots.output import BotError
from barpoint_server.bots.supervisor import CRASHES_IN_A_ROW
from barpoint_server.publish.site import publish
from barpoint_server.publish.site_check import verify_site
from barpoint_server.runs.in_batches import BatchRun
from barpoint_server.scheduling.batch import Failure, Report
from barpoint_server.store import schema
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader
from barpoint_server.store.tournaments import TakenError, Tournaments
from barpoint_server.verify.verdict import verify_database
from tests.server.publish.sites import edited
from tests.support.commands import PATIENCE, wait_until
from tests.support.cup import column
from tests.support.local_referee import LocalReferee

RECORD = "record/tournament-0.json"


def log_of(order, losing):
    """The ordered match, in which the bot with the later name gives this answer."""
    started, secret = order.started, order.secret or secrets.token_bytes(32)
    lineup, chance = lineup_from(started), Chance(secret, order.seed_secret)
    match = Match(secrets.token_hex(6), terms_from(started), lineup, chance)
    for seat in (0, 1):
        match.arrive(seat, 0)
    while decision := match.decision:
        fields = losing if lineup.bots[decision.seat] == max(lineup.bots) else {"index": 0}
        match.start_clock(0)
        match.answer(decision.seat, play_pb2.Answer(seq=decision.seq, **fields), 0)
    return match.take_encoded_events(0)


def did_not_start(bot):
    return Failure(f"{bot} did not start", to_mend=bot)


class Workers:
    """Two of them. `meddle` is awaited with each batch of orders, and its report to change."""

    count = 2
    is_local = False

    def __init__(self):
        self.batches = []
        self.losing = {"action": "resign"}
        self.cannot_start = ()
        self.meddle = lambda batch, report: asyncio.sleep(0)

    async def play(self, batch):
        logs = {index: log_of(order, self.losing) for index, order in enumerate(batch.orders)}
        failures = [did_not_start(bot) for bot in batch.bots if bot in self.cannot_start]
        report = Report(logs, failures=failures, worker="w1")
        if batch.orders:
            self.batches.append(batch)
            await self.meddle(batch, report)
        return report


class Cup:
    def __init__(self, folder, database):
        self.workers, self.stop = Workers(), asyncio.Event()
        self.database, self.store = database, Tournaments(database)
        self._folder = folder

    def play(self, bots=("ann", "bob"), name="cup", own_clock="", **keys):
        """Returns the standings. `own_clock` is the first bot's."""
        specs = [read_bot(bot if "=" in bot else f"{bot}=random") for bot in bots]
        entrants = [spec.entrant for spec in specs]
        entrants[0].clock = own_clock
        message = TournamentPlan(
            name=name, variant="grasshopper", clock="none", bots=entrants, **keys
        )
        where = self._folder / "logs", self.database.location
        run = BatchRun(
            read_plan(message), specs, *where, lambda: contextlib.nullcontext(self.workers)
        )

        async def play():
            self.stop = asyncio.Event()
            await asyncio.wait_for(run.play(self.stop), PATIENCE)
            return (await run.progress()).standings

        with structlog.testing.capture_logs() as self.logged, run.opened():
            return asyncio.run(play())

    def results(self):
        return MatchReader(self.database).results("cup")

    def slots(self):
        return [result.slot for result in self.results()]


@pytest.fixture
def cup(tmp_path):
    with Database(str(tmp_path / "barpoint.db"), create=True, durable=False) as database:
        yield Cup(tmp_path, database)


def never():
    return asyncio.Event().wait()


def test_each_match_is_stored_once_from_batches_of_two_bots(cup):
    standings = cup.play(("ann", "bob", "cy"), matches=6)

    assert (standings["status"], standings["matches"]) == ("finished", 18)
    assert len({(result.round, result.slot) for result in cup.results()}) == 18
    assert {len(batch.specs) for batch in cup.workers.batches} == {2}
    assert verify_database(cup.database).ok


def test_a_run_with_no_name_is_played_too(cup):
    assert cup.play(name="", matches=3)["matches"] == 3
    assert cup.store.names() == []


def test_batches_grow_once_the_pace_is_known_and_shrink_near_the_end(cup):
    async def take_a_second_a_match(batch, report):
        report.seconds = len(batch.orders)

    cup.workers.meddle = take_a_second_a_match
    cup.play(matches=40)

    sizes = [len(batch.orders) for batch in cup.workers.batches]
    assert (sizes[:2], max(sizes), sizes[-1]) == ([4, 4], 10, 1)


def test_an_sprt_stops_at_the_deciding_pair_whichever_batch_comes_back_first(cup):
    async def first_comes_late(batch, report):
        while batch is cup.workers.batches[0] and len(cup.workers.batches) < 4:  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    cup.workers.meddle = first_comes_late
    standings = cup.play(sprt="0,200", paired=True, trusted=True)

    assert standings["status"] == "finished"
    assert cup.slots() == list(range(1, 2 * standings["sprt"]["pairs"] + 1))


def test_a_withdrawal_cancels_the_batches_of_that_bot(cup):
    async def withdraw_cy(batch, report):
        if "cy" in (spec.name for spec in batch.specs):
            await asyncio.to_thread(cup.store.add_ruling, "cup", Ruling(withdraw={"bot": "cy"}))
            await never()

    cup.workers.meddle = withdraw_cy

    assert cup.play(("ann", "bob", "cy"), matches=2)["status"] == "finished"
    assert {seat.bot for result in cup.results() for seat in result.seats} == {"ann", "bob"}


def test_the_matches_that_a_batch_did_not_finish_are_sent_again(cup):
    async def finish_only_one(batch, report):
        report.logs = {0: report.logs[0]}

    cup.workers.meddle = finish_only_one
    cup.play(matches=4)

    assert sorted(cup.slots()) == [1, 2, 3, 4]


def test_a_stopped_run_carries_on_with_the_rest(cup):
    async def stop_after_the_first(batch, report):
        if batch is not cup.workers.batches[0]:
            await asyncio.to_thread(wait_until, lambda: len(cup.results()) == 4)
            cup.stop.set()
            await never()

    cup.workers.meddle = stop_after_the_first
    assert cup.play(matches=10)["matches"] == 4

    cup.workers = Workers()
    assert cup.play(matches=10)["matches"] == 10
    assert sorted(cup.slots()) == list(range(1, 11))


def test_a_match_that_a_live_run_left_is_aborted_and_played_again(cup, tmp_path):
    with LocalReferee(tmp_path) as referee:
        for name in ("ann", "bob"):
            referee.connect(name, token=referee.admit(name))
        referee.hand_over([{"name": name, "spec": "random"} for name in ("ann", "bob")])
        wait_until(lambda: referee.core.matches)
        referee.stop()

    standings = cup.play()

    endings = [(result.slot, result.ending) for result in cup.results()]
    assert endings == [(1, game_pb2.ENDING_ABORTED), (1, game_pb2.ENDING_RESIGNED)]
    assert [ruling["reason"] for ruling in standings["rulings"]] == ["the run moved to a cluster"]
    assert verify_database(cup.database).ok


def test_a_tournament_that_a_live_process_owns_is_refused(cup, tmp_path):
    with LocalReferee(tmp_path) as referee:
        referee.hand_over([{"name": name, "spec": "random"} for name in ("ann", "bob")])
        with pytest.raises(TakenError):
            cup.play()
    assert not cup.workers.batches


def test_a_bot_that_cannot_start_leaves_nothing_stored(cup):
    cup.workers.cannot_start = {"bob"}
    with pytest.raises(BotError, match="on the worker w1, bob did not start"):
        cup.play()
    assert cup.store.names() == []


def test_a_failed_batch_stops_the_run_and_its_finished_matches_count(cup):
    async def fail_after_one(batch, report):
        report.logs, report.failures = {0: report.logs[0]}, [did_not_start("bob")]
        report.outputs = {"bob": b"Traceback\n"}

    cup.workers.count, cup.workers.meddle = 1, fail_after_one
    with pytest.raises(BotError, match="on the worker w1, bob did not start"):
        cup.play(matches=2)
    assert cup.slots() == [1]


def test_crashes_in_a_row_are_counted_across_batches(cup):
    cup.workers.count, cup.workers.losing = 1, {"failure": "ZeroDivisionError"}
    with pytest.raises(BotError, match=f"bob crashed {CRASHES_IN_A_ROW} times in a row"):
        cup.play(matches=40)
    assert max(len(batch.orders) for batch in cup.workers.batches) < CRASHES_IN_A_ROW
    assert CRASHES_IN_A_ROW <= len(cup.results()) < 40


@pytest.mark.parametrize("name", ["cup", ""])
@pytest.mark.parametrize("form", ["round-robin", "gauntlet", "swiss", "knockout"])
def test_bots_that_cannot_start_forfeit_and_the_rest_play_on(cup, form, name):
    cup.workers.cannot_start = {"bob", "cy"}
    standings = cup.play(("ann", "bob", "cy", "di"), name, format=form, on_failure="forfeit")

    assert standings["status"] == "finished"
    failures = {"ann": None, "bob": "bob did not start", "cy": "cy did not start", "di": None}
    assert column(standings, "failure") == failures
    assert column(standings, "wins")["bob"] == 0
    assert column(standings, "rank")["ann"] == 1
    assert {bot for batch in cup.workers.batches for bot in batch.bots} == {"ann", "di"}
    assert verify_database(cup.database).ok


def test_a_bot_that_keeps_crashing_forfeits_the_rest(cup):
    cup.workers.count, cup.workers.losing = 1, {"failure": "ZeroDivisionError"}
    standings = cup.play(matches=40, on_failure="forfeit")

    assert column(standings, "failure")["bob"] == f"bob crashed {CRASHES_IN_A_ROW} times in a row"
    assert column(standings, "losses")["bob"] == 40
    assert standings["endings"].keys() == {"crashed", "no_show"}
    assert verify_database(cup.database).ok


def test_a_failed_bot_is_tried_again_only_once_it_is_replaced(cup):
    cup.workers.cannot_start = {"bob"}
    cup.play(on_failure="forfeit")
    cup.workers.cannot_start = ()
    for replace, ending in ((False, "no_show"), (True, "resigned")):
        cup.store.add_ruling("cup", Ruling(rematch={"match_ids": [cup.results()[-1].match_id]}))
        if replace:
            cup.store.add_ruling("cup", Ruling(replace={"bot": "bob"}))
        assert cup.play(on_failure="forfeit")["endings"] == {ending: 1}


def test_an_sprt_ends_with_no_verdict_once_a_bot_has_failed(cup):
    cup.workers.cannot_start = {"bob"}
    standings = cup.play(sprt="0,10", on_failure="forfeit")
    assert (standings["status"], standings["sprt"]["verdict"]) == ("finished", None)


def test_nothing_is_stored_if_every_bot_fails(cup):
    cup.workers.cannot_start = {"ann", "bob"}
    with pytest.raises(InputError, match="no bot can play"):
        cup.play(on_failure="forfeit")
    assert cup.store.names() == []


def test_limits_and_on_failure_may_change_once_it_has_begun_but_not_the_sandbox(cup):
    cup.play(sandbox=True, limits={"memory": "1G", "disk": "1G"})
    cup.play(sandbox=True, limits={"memory": "2G"}, on_failure="stop")
    stored = cup.store.load("cup").plan
    assert (stored.sandbox, stored.forfeits) == (SandboxLimits(memory=2 * 1024**3), False)
    with pytest.raises(InputError, match="sandbox was true and is now false"):
        cup.play()


def test_a_wrong_log_is_not_stored(cup):
    async def swap_two_logs(batch, report):
        report.logs[0], report.logs[1] = report.logs[1], report.logs[0]

    cup.workers.meddle = swap_two_logs
    with pytest.raises(InputError, match=r"the worker w1 sent a wrong log: .* not the match"):
        cup.play(matches=40)
    assert cup.results() == []


def test_a_slow_start_that_one_worker_finds_is_told_to_the_next(cup):
    async def find_bob_slow(batch, report):
        report.slow = frozenset({"bob"})

    cup.workers.count, cup.workers.meddle = 1, find_bob_slow
    cup.play(matches=20)

    assert (cup.workers.batches[0].slow, cup.workers.batches[-1].slow) == (set(), {"bob"})
    assert [line["bot"] for line in cup.logged if line["log_level"] == "warning"] == ["bob"]


def test_a_gauntlets_ties_stay_level_however_large_a_batch_may_be(cup):
    async def take_no_time(batch, report):
        report.seconds = 1e-6

    cup.workers.meddle = take_no_time
    cup.play(("ann", "bob", "cy", "di"), format="gauntlet", matches=60)

    sent = dict.fromkeys(("bob", "cy", "di"), 0)
    for batch in cup.workers.batches:
        sent[batch.bots[1]] += len(batch.orders)
        assert max(sent.values()) - min(sent.values()) <= max(4, min(sent.values()) / 5)
    assert max(len(batch.orders) for batch in cup.workers.batches) > 4


def test_workers_get_each_matchs_opening_and_never_the_book(cup):
    book = [f"in:2 A{point} | in:2 B{point}" for point in range(1, 7)]
    orders = []
    for name, seed in (("cup", "1"), ("again", "1"), ("other", "2")):
        cup.workers.batches.clear()
        cup.play(name=name, matches=6, openings=book, shuffle_openings=True, seed=seed)
        assert not any(batch.plan.openings for batch in cup.workers.batches)
        starts = (order.started for batch in cup.workers.batches for order in batch.orders)
        orders.append([list(started.opening.you.points).index(1) for started in starts])

    assert orders[0] == orders[1] != orders[2]
    assert sorted(orders[0]) == sorted(orders[2]) == list(range(6)) != orders[0]


def test_without_same_dice_each_tie_takes_the_next_openings(cup):
    book = [f"in:2 A{point} | in:2" for point in range(1, 7)]
    cup.play(("ann", "bob", "cy"), matches=4, paired=True, openings=book)
    starts = (order.started for batch in cup.workers.batches for order in batch.orders)
    assert [list(each.opening.you.points).index(1) for each in starts] == sorted([*range(6)] * 2)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda plan: plan.openings.reverse(), "does not start from the position that 'cup' has"),
        (lambda plan: plan.ClearField("openings"), "does not start from the position"),
        (lambda plan: plan.bots[0].ClearField("clock"), "it has the clock move=9s v none, which"),
        (lambda plan: plan.ClearField("same_dice"), "it differs in same_dice"),
    ],
)
def test_verify_holds_each_match_to_the_book_and_the_clocks_of_its_plan(cup, change, fault):
    keys = {"openings": ["A1 | A2", "A3 | A4"], "format": "gauntlet", "same_dice": True}
    cup.play(own_clock="move=9s", **keys)
    assert verify_database(cup.database).ok
    change(plan := cup.store.load("cup").plan.message)
    with cup.database.writing() as connection:
        connection.execute(schema.tournaments.update().values(plan=plan.SerializeToString()))
    assert fault in verify_database(cup.database).faults[0].fault


def test_a_site_of_a_tournament_that_has_grown_verifies_and_hides_commands(cup, tmp_path):
    keys = {"openings": ["A1 | A2", "A3 | A4", "A5 | A6"], "shuffle_openings": True}
    cup.play(("ann", "bob", "cy"), own_clock="move=9s", **keys)
    cup.play(("ann", "bob", "cy", "di=cmd:true secret"), own_clock="move=9s", matches=3, **keys)

    publish(cup.database, tmp_path / "site")

    verdict = verify_site(tmp_path / "site")
    assert (verdict.ok, verdict.matches) == (True, 18)
    record = (tmp_path / "site" / RECORD).read_text()
    assert ("true secret" in record, "the host's own" in record) == (False, True)


def test_a_swiss_with_a_late_entrant_is_published_whole_and_its_record_is_checked(cup, tmp_path):
    async def stop_in_round_2(batch, report):
        if batch.orders[0].started.round == 2:
            cup.stop.set()
            await never()

    keys = {"format": "swiss", "rounds": 3, "openings": ["A1 | A2"], "shuffle_openings": True}
    usual, cup.workers.meddle = cup.workers.meddle, stop_in_round_2
    cup.play("abcd", **keys)
    cup.workers.meddle = usual
    assert cup.play("abcdx", **keys)["late_entrants"] == {"x": 3}
    publish(cup.database, site := tmp_path / "site")
    assert verify_site(site).ok

    with edited(site, RECORD) as record:
        record["plan"]["openings"] = ["A1 | A3"]
    assert "does not start from the position" in verify_site(site).faults[0].fault
    for ruling in ({"extend": {"matches": 0}}, {"enter": {"bot": {"name": "a"}}}):
        with edited(site, RECORD) as record:
            record["rulings"][1:] = [ruling]
        assert "is damaged: a ruling" in verify_site(site).altered[-1]


def test_a_plans_book_is_checked_before_it_is_stored_and_its_metric_may_change(cup):
    with pytest.raises(InputError, match="opening 2: both sides have checkers on A1"):
        cup.play(openings=["A1 | A2", "A1 | A1"])
    assert cup.store.names() == []
    cup.play()
    assert cup.play(metric="points")["comparison"]["metric"] == "points"
