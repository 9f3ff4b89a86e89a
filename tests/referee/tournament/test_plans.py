import pytest

from barpoint.v1.tournament_pb2 import Entrant
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.changes import rulings_for
from barpoint_referee.tournament.plan import PlanError
from tests.referee.tournament.paper import Paper, plan_of

SWISS = {"name": "Winter Cup", "format": "swiss"}


@pytest.mark.parametrize(
    ("bots", "keys", "key"),
    [
        ("a", {}, "bots"),
        ("aba", {}, "bots"),
        ("ab", {"name": "x" * 41}, "name"),
        ("ab", {"variant": "chess"}, "variant"),
        ("ab", {"clock": "fast"}, "clock"),
        ("ab", {"illegal_limit": 101}, "illegal_limit"),
        ("ab", {"random_opening": 101}, "random_opening"),
        ("ab", {"concurrency": 1025}, "concurrency"),
        ("ab", {"metric": "gammons"}, "metric"),
        ("abc", {"metric": "points"}, "metric"),
        ("ab", {"shuffle_openings": True}, "shuffle_openings"),
        ("ab", {"openings": ["A1 | A2"] * 10_001}, "openings"),
        (["a", Entrant(name="b", clock="fast")], {}, "clock_for"),
        ("abc", {"same_dice": True}, "same_dice"),
        ("abc", {"same_dice": True, "format": "gauntlet", "variant": "backgammon"}, "same_dice"),
        ("abc", {"sprt": "0,5"}, "sprt"),
        ("ab", {"variant": "backgammon", "sprt": "0,5"}, "sprt"),
        ("abcd", {"format": "swiss", "rounds": 4}, "rounds"),
    ],
)
def test_a_fault_in_a_plan_names_its_key(bots, keys, key):
    with pytest.raises(PlanError) as refusal:
        plan_of(bots, **keys)
    assert refusal.value.key == key


@pytest.mark.parametrize(
    ("bots", "keys", "words"),
    [
        ("abc", {"matches": 4}, "matches was 1 and is now 4: a swiss is paired by the results"),
        ("abc", {"paired": True}, "paired was false and is now true: to raise matches, keep"),
        ("abc", {"rounds": 3}, "rounds was 2 and is now 3"),
        ("abc", {"rules": {"checkers": "4"}}, "and is now checkers=4 crown_reach=six"),
        ("abc", {"seed": "secret"}, "its seed differs: "),
        ("abc", {"clock": "move=1s"}, "barpoint tournament set 'Winter Cup' --clock move=1s"),
        ("abc", {"no_show": "1m"}, "barpoint tournament set 'Winter Cup' --no-show 1m"),
        ("ab", {}, "barpoint tournament withdraw 'Winter Cup' c"),
        ("abd", {}, "the bot 'd' is new, and 'c' is gone"),
        ("abc", {"openings": ["A1 | A2"]}, "its openings differ: "),
        ([*"ab", Entrant(name="c", clock="move=1s")], {}, "the clock for 'c' was not set and is"),
        ("acb", {}, "the bots are in another order"),
        ([*"ab", Entrant(name="c", spec="greedy")], {}, "'c' was 'remote' and is now 'greedy'"),
    ],
)
def test_a_changed_plan_is_refused_with_the_difference_and_the_remedy(bots, keys, words):
    with pytest.raises(InputError) as refusal:
        rulings_for(plan_of(bots, **SWISS, **keys), Paper("abc", **SWISS).ledger)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("bots", "keys"), [("ab", {}), ("abc", {"clock": "move=1s"}), ("abc", {"no_show": "60s"})]
)
def test_a_plan_may_follow_a_ruling_once_it_is_made(bots, keys):
    paper = Paper("abc", **SWISS)
    edited = plan_of(bots, **SWISS, **keys)
    with pytest.raises(InputError, match="make that change with"):
        rulings_for(edited, paper.ledger)
    paper.rule(set={"clock": "move=1s", "no_show": "1m"})
    paper.rule(withdraw={"bot": "c"})
    assert rulings_for(edited, paper.ledger) == []
    spelt_out = plan_of("abc", **SWISS, rounds=2, matches=1, concurrency=8)
    assert rulings_for(spelt_out, paper.ledger) == []
