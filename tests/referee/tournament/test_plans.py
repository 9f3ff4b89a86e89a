import pytest

from barpoint.v1.tournament_pb2 import Entrant
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.changes import check_unchanged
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
        ("ab", {"metric": "points"}, "metric"),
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
        ("abc", {"matches": 4}, "matches was 1 and is now 4: that cannot change"),
        ("abc", {"paired": True}, "paired was false and is now true, and matches was 1"),
        ("abc", {"rounds": 3}, "rounds was 2 and is now 3"),
        ("abc", {"rules": {"checkers": "4"}}, "and is now checkers=4 crown_reach=six"),
        ("abc", {"seed": "secret"}, "its seed differs: "),
        ("abc", {"clock": "move=1s"}, "barpoint tournament set 'Winter Cup' --clock move=1s"),
        ("abc", {"no_show": "1m"}, "barpoint tournament set 'Winter Cup' --no-show 1m"),
        ("ab", {}, "barpoint tournament withdraw 'Winter Cup' c"),
        ("abcd", {}, "the bot 'd' is new"),
        ("acb", {}, "the bots are in another order"),
        ([*"ab", Entrant(name="c", spec="greedy")], {}, "'c' was 'remote' and is now 'greedy'"),
    ],
)
def test_a_changed_plan_is_refused_with_the_difference_and_the_remedy(bots, keys, words):
    with pytest.raises(InputError) as refusal:
        check_unchanged(plan_of(bots, **SWISS, **keys), Paper("abc", **SWISS).ledger)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("bots", "keys"), [("ab", {}), ("abc", {"clock": "move=1s"}), ("abc", {"no_show": "60s"})]
)
def test_a_plan_may_follow_a_ruling_once_it_is_made(bots, keys):
    paper = Paper("abc", **SWISS)
    edited = plan_of(bots, **SWISS, **keys)
    with pytest.raises(InputError, match="make that change with"):
        check_unchanged(edited, paper.ledger)
    paper.rule(set={"clock": "move=1s", "no_show": "1m"})
    paper.rule(withdraw={"bot": "c"})
    check_unchanged(edited, paper.ledger)
    check_unchanged(plan_of("abc", **SWISS, rounds=2, matches=1, concurrency=8), paper.ledger)
