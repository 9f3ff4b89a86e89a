"""Which matches start, with what secrets, and at what cost. The test says what time it is."""

import pytest

from barpoint.v1 import game_pb2
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.replay import replay
from barpoint_referee.text import standings_json
from barpoint_server.live.lobby import Lobby
from barpoint_server.store.inventory import Inventory
from tests.support import cup
from tests.support.commands import wait_until
from tests.support.local_referee import LocalReferee, ending, starts


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


def endings(referee):
    return [(r.ending, r.winner) for r in referee.core.reader.results("cup")]


def standings(referee):
    return standings_json.standings(referee.tournaments.store.ledger("cup"))


@pytest.mark.parametrize(
    ("keys", "matches"),
    [
        ({"format": "round-robin", "matches": 2}, 12),
        ({"format": "gauntlet", "matches": 2}, 6),
        ({"format": "swiss", "rounds": 2}, 4),
        ({"format": "knockout"}, 3),
    ],
)
def test_each_format_is_played_to_its_end_with_each_slot_once(referee, keys, matches):
    def later_name_resigns(prompt):
        return {"action": "resign"} if prompt.you.name > prompt.opponent.name else {"index": 0}

    names = ["ann", "bob", "cy", "di"]
    for name in names:
        referee.plug_in(name, later_name_resigns)
    referee.hand_over(names, **keys)
    wait_until(lambda: referee.progress().finished)

    places = [(result.round, result.slot) for result in referee.core.reader.results("cup")]
    assert len(places) == len(set(places)) == matches
    assert cup.column(standings(referee), "rank")["ann"] == 1


def test_a_no_show_forfeits_when_its_time_is_up_while_other_matches_go_on(referee):
    bots = [referee.connect(name) for name in ("ann", "bob")]
    referee.hand_over(["ann", "bob", "ghost"], no_show="5m")
    referee.advance(299_999)
    referee.rule(set={"clock": "none"})
    referee.settle()
    assert not endings(referee)

    referee.advance(1)
    wait_until(lambda: standings(referee)["endings"] == {"no_show": 2})
    cup.first_to_act_resigns(*bots)

    wait_until(lambda: referee.progress().finished)
    assert cup.column(standings(referee), "forfeit_wins") == {"ann": 1, "bob": 1, "ghost": 0}
    assert cup.column(standings(referee), "no_shows")["ghost"] == 2


@pytest.mark.parametrize("ruling", ["rematch", "resume"])
def test_an_absent_bot_gets_its_whole_wait_again_after_a_rematch_or_a_pause(referee, ruling):
    referee.connect("ann")
    entrants = [{"name": "ann"}, {"name": "ghost"}, {"name": "started", "spec": "cmd:never"}]
    referee.hand_over(entrants, no_show="5m")
    if ruling == "rematch":
        referee.advance(300_000)
        (first,) = wait_until(lambda: referee.core.reader.results("cup"))
        referee.rule(rematch={"match_ids": [first.match_id]})
    else:
        referee.rule(pause={})
        referee.advance(300_000)
        referee.rule(resume={})
    before = len(endings(referee))

    referee.advance(299_999)
    referee.rule(set={"clock": "none"})
    referee.settle()
    assert len(endings(referee)) == before

    referee.advance(1)
    wait_until(lambda: len(endings(referee)) == before + 1)


def test_subtotals_are_saved_while_a_long_tournament_runs(referee, monkeypatch):
    monkeypatch.setattr("barpoint_server.scheduling.scheduler._RESULTS_BETWEEN_SUBTOTALS", 1)
    monkeypatch.setattr("barpoint_server.scheduling.local.FORFEITS_AT_ONCE", 16)
    referee.connect("ann")
    entrants = [{"name": "ann"}, {"name": "ghost"}, {"name": "started", "spec": "cmd:never"}]
    referee.hand_over(entrants, matches=24, no_show="1s")
    referee.advance(1000)

    tallies = wait_until(lambda: Inventory(referee.database).subtotals("cup").tallies)

    assert sum(tally.matches for tally in tallies) == 24
    assert not referee.progress().finished


def test_a_withdrawal_aborts_the_running_match_and_ends_the_tournament(referee):
    ann, _ = (referee.connect(name) for name in ("ann", "bob"))
    referee.hand_over(["ann", "bob"], matches=4)
    ann.wait_for(lambda: ann.events)

    referee.rule(withdraw={"bot": "bob"})

    assert ending(ann).detail == "bob was withdrawn"
    wait_until(lambda: referee.progress().finished)
    assert endings(referee) == [(game_pb2.ENDING_ABORTED, None)]


def hog(referee):
    """Ann, whose one stream is full with a match that she sought."""
    ann, friend = referee.connect("ann"), referee.connect("friend")
    for bot in (ann, friend):
        bot.seek("grasshopper", matches=100)
    ann.wait_for(lambda: ann.events)
    return ann


def test_a_bot_that_leaves_no_room_for_a_due_match_is_absent(referee):
    ann = hog(referee)
    referee.hand_over(["ann", "bob"], no_show="3s")
    referee.advance(2000)
    assert list(referee.progress().absent) == ["bob"]

    referee.connect("bob")
    assert "leave no room for it" in ann.wait_for(lambda: ann.notices)[0]
    referee.advance(2999)
    referee.rule(set={"clock": "none"})
    assert (list(referee.progress().absent), endings(referee)) == (["ann"], [])

    referee.advance(1)
    assert wait_until(lambda: endings(referee)) == [(game_pb2.ENDING_NO_SHOW, 1)]


def test_a_bot_that_practises_while_its_opponent_is_away_wins_by_the_no_show(referee):
    hog(referee)
    referee.hand_over(["ann", "bob"], no_show="3s")
    referee.advance(3000)
    assert wait_until(lambda: endings(referee)) == [(game_pb2.ENDING_NO_SHOW, 0)]


def test_a_bot_that_is_busy_with_the_hosts_matches_is_not_absent(referee):
    bots = [referee.connect(name) for name in ("ann", "bob", "cy")]
    referee.create("ann", "cy", clock="none")
    bots[0].next_prompt()
    referee.hand_over(["ann", "bob"], no_show="3s")
    assert not referee.progress().absent


def test_a_match_is_still_the_hosts_after_a_restart(tmp_path):
    with LocalReferee(tmp_path) as before:
        ann, _ = (before.connect(name) for name in ("ann", "cy"))
        before.create("ann", "cy", clock="none")
        ann.next_prompt()
        before.stop()
    with LocalReferee(tmp_path) as after:
        after.look_for_work()
        ann, *_ = (after.connect(name) for name in ("ann", "cy", "bob"))
        ann.next_prompt()
        after.hand_over(["ann", "bob"], no_show="3s")
        assert not after.progress().absent


def test_a_bot_that_came_in_time_may_finish_its_warm_up_but_not_begin_another(referee):
    referee.connect("bob")
    referee.hand_over(["ann", "bob"], no_show="3s")
    referee.advance(2000)
    referee.connect("ann", warm_up=True).next_prompt()
    referee.advance(5000)
    referee.rule(set={"clock": "none"})
    referee.settle()
    assert not endings(referee)

    referee.connect("ann", warm_up=True)
    assert wait_until(lambda: endings(referee)) == [(game_pb2.ENDING_NO_SHOW, 1)]


def test_a_new_concurrency_takes_effect_and_is_stored(referee):
    ann, _ = (referee.connect(name, capacity=4) for name in ("ann", "bob"))
    referee.hand_over(["ann", "bob"], matches=4, concurrency=1)
    referee.settle(ann)
    assert len(starts(ann)) == 1

    referee.hand_over(["ann", "bob"], matches=4, concurrency=3)

    referee.settle(ann)
    assert len(starts(ann)) == 3
    assert referee.tournaments.store.load("cup").plan.message.concurrency == 3


@pytest.mark.parametrize(("keys", "predicted"), [({}, False), ({"seed": "1"}, True)])
def test_the_first_match_of_a_pair_does_not_give_away_the_seeds_of_the_second(
    referee, keys, predicted
):
    bots = [referee.connect(name) for name in ("ann", "bob")]
    referee.hand_over(["ann", "bob"], paired=True, **keys)
    ids = [cup.first_to_act_resigns(*bots)[0] for _ in range(2)]

    one, other = (referee.log(match_id, "match_ended")[0] for match_id in ids)
    assert one.dice_secret == other.dice_secret
    prompt = next(p for bot in bots for p in bot.prompts if p.match_id == ids[1])
    guesses = (Chance(bytes.fromhex(s)) for s in (one.dice_secret, one.seed_secret))
    assert any(guess.bot_seed(prompt.seat, 0) == prompt.bot_seed for guess in guesses) == predicted
    assert replay(referee.log(ids[1])).chance.bot_seed(prompt.seat, 0) == prompt.bot_seed


def test_a_match_keeps_its_seeds_across_a_restart(tmp_path):
    def first_prompt(referee):
        bots = [referee.connect(name) for name in ("ann", "bob")]
        referee.hand_over(["ann", "bob"], paired=True)
        prompt = wait_until(lambda: bots[0].prompts or bots[1].prompts)[0]
        referee.stop()
        return prompt

    with LocalReferee(tmp_path) as referee:
        before = first_prompt(referee)
    with LocalReferee(tmp_path) as referee:
        assert first_prompt(referee) == before


def test_a_bot_that_comes_and_goes_costs_in_step_with_its_opponents(referee, monkeypatch):
    referee.hand_over([f"bot-{number}" for number in range(100)], no_show="never")
    referee.settle()
    looks, room = [], Lobby.room
    monkeypatch.setattr(Lobby, "room", lambda *call: looks.append(call) or room(*call))

    referee.cut(referee.connect("bot-0"))
    referee.settle()

    assert 0 < len(looks) <= 3 * 100


def always_resigns(prompt):
    return {"action": "resign"}


@pytest.mark.parametrize("kind", ["gauntlet", "round-robin"])
def test_ties_advance_a_pair_at_a_time(referee, kind):
    names = ["ann", "bob", "cy"]
    for name in names:
        referee.plug_in(name, always_resigns)
    referee.hand_over(names, format=kind, matches=6, concurrency=1)
    wait_until(lambda: referee.progress().finished)

    rounds = [result.round for result in referee.core.reader.results("cup")]
    assert rounds == [1, 1, 2, 2, *[3, 3] * (kind == "round-robin")] * 3


@pytest.mark.parametrize(("spec", "ahead"), [("cmd:engine", 8), ("remote", 20)])
def test_a_gauntlet_waits_for_a_slow_opponent_unless_that_is_remote(referee, spec, ahead):
    def resign_all_but_the_slow_match():
        for bot in (new, quick):
            if (prompt := bot.prompts and bot.prompts.pop()) and prompt.opponent.name != "slow":
                bot.answer(prompt, action="resign")
        return len(endings(referee)) >= ahead

    specs = {"new": "cmd:engine", "slow": spec, "quick": "cmd:engine"}
    referee.hand_over(
        [{"name": name, "spec": spec} for name, spec in specs.items()],
        format="gauntlet",
        matches=20,
        concurrency=4,
    )
    referee.connect("slow", token="" if spec == "remote" else referee.admit("slow"))
    new = referee.connect("new", token=referee.admit("new"), capacity=2)
    quick = referee.connect("quick", token=referee.admit("quick"))

    wait_until(resign_all_but_the_slow_match)

    referee.rule(set={"clock": "none"})
    referee.settle()
    running = [live.match.lineup.bots for live in referee.core.matches.values()]
    assert running == [("new", "slow")]
