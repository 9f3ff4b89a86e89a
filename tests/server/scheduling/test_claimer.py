"""However referees overlap, a tournament has one owner, and goes on or says why it cannot."""

import pytest
import sqlalchemy as sa

from barpoint.v1 import event_pb2, game_pb2
from barpoint_server.scheduling import scheduler
from barpoint_server.scheduling.served import StoppedError
from barpoint_server.store import schema
from barpoint_server.store.claims import Claims
from barpoint_server.store.leases import Lease
from barpoint_server.store.reader import Selection
from barpoint_server.store.tokens import Tokens
from tests.support import cup
from tests.support.commands import wait_until
from tests.support.local_referee import LocalReferee, starts


@pytest.fixture
def first(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


@pytest.fixture
def second(first, tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


def begin(referee, **keys):
    """Ann and bob, in their tournament's first match, and its id."""
    bots = [referee.connect(name) for name in ("ann", "bob")]
    referee.hand_over(["ann", "bob"], **keys)
    wait_until(lambda: any(bot.prompts for bot in bots))
    return bots, bots[0].wait_for(lambda: bots[0].events)[0].match_id


def finish(referee, bots, matches):
    for _ in range(matches):
        cup.first_to_act_resigns(*bots)
    wait_until(lambda: referee.progress().finished)
    return [(r.slot, r.ending) for r in referee.core.reader.results("cup")]


def execute(referee, statement):
    with referee.database.writing() as connection:
        connection.execute(statement)


RESIGNED, ABORTED = game_pb2.ENDING_RESIGNED, game_pb2.ENDING_ABORTED


def test_work_that_is_left_long_after_a_servers_start_is_found(first, second):
    second.look_for_work()
    begin(first, matches=2)
    loose = first.create("cy", "di")
    second.look_for_work()
    assert not second.core.matches

    first.stop()
    second.look_for_work()

    assert loose in second.core.matches
    bots = [second.connect(name) for name in ("ann", "bob")]
    assert finish(second, bots, 2) == [(1, RESIGNED), (2, RESIGNED)]


def test_a_tournament_moves_to_the_server_that_has_its_bots(first, second):
    tokens = Tokens(first.database).add(["ann", "bob"])
    first.hand_over(["ann", "bob"], matches=2)
    bots = [second.connect(each.name, token=each.token) for each in tokens]

    wait_until(lambda: second.look_for_work() or starts(bots[0]))

    assert finish(second, bots, 2) == [(1, RESIGNED), (2, RESIGNED)]


def test_a_match_that_was_carried_on_moves_to_the_server_that_has_its_bots(first, second, tmp_path):
    with LocalReferee(tmp_path) as dead:
        *_, prompt = dead.begin()
        dead.stop()
    first.look_for_work()
    first.settle()
    ann = second.connect("ann")

    second.look_for_work()
    assert not second.core.matches
    second.look_for_work()

    assert ann.next_prompt().match_id == prompt.match_id
    first.look_for_work()
    assert not first.core.matches


def test_a_server_whose_lease_lapsed_says_again_which_bots_it_has(first):
    (ann,) = Tokens(first.database).add(["ann"])
    first.connect("ann", token=ann.token)
    wait_until(lambda: first.core.committer.claims.has_more_bots(["ann"], than="another"))

    with first.database.writing() as connection:  # as another server does, to one that is frozen
        connection.execute(schema.presence.delete())
        connection.execute(schema.owners.delete())

    wait_until(lambda: first.core.committer.claims.has_more_bots(["ann"], than="another"))


def test_a_former_owner_lets_go_of_its_matches_and_changes_no_result(first, second):
    old_bots, match_id = begin(first, matches=2)
    second.wait(second.tournaments.claim("cup", taken_from=first.core.committer.lease.owner))

    for bot in old_bots:
        assert "another referee has taken over" in bot.wait_for(lambda bot=bot: bot.status)[1]
    bots = [second.connect(name) for name in ("ann", "bob")]

    assert cup.first_to_act_resigns(*bots)[0] == match_id
    assert finish(second, bots, 1) == [(1, RESIGNED), (2, RESIGNED)]
    assert not first.core.matches


def test_a_match_that_both_of_its_bots_call_off_gets_one_ruling(first):
    _, match_id = begin(first)
    live = first.core.matches[match_id]
    first.call(
        lambda: [first.tournaments.abort_and_rematch(live, "a bot has gone") for _ in range(2)]
    )
    wait_until(lambda: live.result)
    assert len(first.tournaments.store.load("cup").rulings) == 1


def test_a_match_that_another_has_written_to_is_read_again_and_goes_on(first):
    bots, match_id = begin(first)
    log = first.log(match_id)
    stray = event_pb2.Event(
        match_id=match_id, seq=len(log) + 1, presence={"change": "PRESENCE_CHANGE_RESTARTED"}
    )
    execute(
        first, schema.events.insert().values(match=1, seq=stray.seq, body=stray.SerializeToString())
    )

    first.cut(bots[0])
    bots[1].wait_for(lambda: bots[1].status)

    bots = [first.connect(name) for name in ("ann", "bob")]
    assert finish(first, bots, 1) == [(1, RESIGNED)]


def test_a_match_that_cannot_be_carried_on_is_aborted_and_played_again(first, second):
    _, match_id = begin(first)
    loose = first.create("cy", "di")
    first.stop()
    execute(second, schema.events.update().where(schema.events.c.seq == 2).values(body=b"\xff"))
    execute(
        second, schema.matches.update().where(schema.matches.c.id == loose).values(secret=b"x" * 32)
    )

    second.look_for_work()

    bots = [second.connect(name) for name in ("ann", "bob")]
    assert finish(second, bots, 1) == [(1, ABORTED), (1, RESIGNED)]
    assert starts(bots[0])[0].rematch_of == match_id
    assert "could not be carried on from event 1" in second.core.reader.brief(loose).ended.detail
    assert not list(second.core.reader.ids(Selection(ending=0)))


def test_a_tournament_that_keeps_failing_says_why_and_can_be_handed_over_again(first, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(scheduler, "next_rounds", lambda _: 1 / 0)
        first.hand_over(["ann", "bob"])
        assert not first.progress().finished
        first.look_for_work()
        first.look_for_work()
        with pytest.raises(StoppedError, match=r"after a fault of its own \(ZeroDivisionError\)"):
            first.progress()

    bots, _ = begin(first)
    assert finish(first, bots, 1) == [(1, RESIGNED)]


def test_a_runner_is_told_when_a_local_run_has_taken_its_tournament(first):
    first.hand_over(["ann", "bob"])
    local = Claims(first.database, Lease(first.database), served=False)
    local.claim_tournament("cup", taken_from=first.core.committer.lease.owner)
    wait_until(lambda: first.tournaments.wants("cup"))
    with pytest.raises(StoppedError, match="a run without --server has taken 'cup' over"):
        first.progress()


def test_a_search_that_is_out_of_date_does_not_claim_what_a_local_run_has_left(first):
    first.hand_over(["ann", "bob"])
    execute(first, schema.tournaments.update().values(owner="a run that died", served=False))
    wait_until(lambda: first.tournaments.wants("cup"))

    first.wait(first.tournaments.claim("cup"))

    assert first.tournaments.store.ownership("cup").owner == "a run that died"


def test_a_finished_tournament_costs_nothing_until_a_ruling_reopens_it(first, second):
    bots, match_id = begin(first)
    finish(first, bots, 1)
    wait_until(lambda: not first.tournaments.store.ownership("cup").owner)
    statements = []
    sa.event.listen(
        second.database.engine, "before_cursor_execute", lambda *call: statements.append(call[2])
    )

    second.look_for_work()
    assert len([each for each in statements if "tournaments" in each or "rulings" in each]) == 1
    wait_until(lambda: first.tournaments.wants("cup"))

    first.rule(rematch={"match_ids": [match_id]})
    assert finish(first, bots, 1) == [(1, RESIGNED), (1, RESIGNED)]


def test_a_runner_exits_with_the_cause_when_the_server_stops_playing(shell):
    cup.add_bots(shell, "ann", "bob")
    cup.write_cup(shell, {"ann": "remote", "bob": "remote"})
    server = shell.serve()
    runner = shell.start("tournament", "run", "cup.toml", "--server", server.address)
    server.logged("round paired")

    cup.sql(shell, "UPDATE tournaments SET owner = 'a local run', served = 0")

    assert runner.wait() == 2
    assert "a run without --server has taken 'Cup' over" in runner.stderr


def test_a_tournament_that_waits_for_its_database_says_so(first, monkeypatch):
    monkeypatch.setattr(scheduler, "_FAILURES_BEFORE_LOGGING", 1)
    fail = "BEFORE INSERT ON rounds BEGIN SELECT RAISE(ABORT, 'it is full'); END"
    execute(first, sa.text(f"CREATE TRIGGER failing {fail}"))
    first.hand_over(["ann", "bob"])

    said = wait_until(lambda: [line for line in first.logged if line["log_level"] == "error"])[0]
    assert (said["tournament"], "it is full" in said["cause"]) == ("cup", True)
    execute(first, sa.text("DROP TRIGGER failing"))
    bots, _ = begin(first)
    assert finish(first, bots, 1) == [(1, RESIGNED)]
