import pytest

from barpoint.v1.tournament_pb2 import Ruling
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.rulings import describe_ruling, names_a_match, outdate_subtotals
from tests.referee.tournament.paper import DRAW, VOID, Paper


def test_every_kind_in_the_protocol_has_words_of_its_own():
    kinds = [
        Ruling(**{field.name: {}}) for field in Ruling.DESCRIPTOR.oneofs_by_name["kind"].fields
    ]
    assert len({describe_ruling(ruling) for ruling in [*kinds, Ruling()]}) == len(kinds) + 1


@pytest.mark.parametrize(
    ("kind", "needs_results", "outdates_subtotals"),
    [
        ("pause", False, False),
        ("resume", False, False),
        ("set", False, False),
        ("replace", False, False),
        ("withdraw", False, True),
        ("rematch", True, True),
        ("award", True, True),
    ],
)
def test_only_some_kinds_need_the_results_or_change_them(kind, needs_results, outdates_subtotals):
    ruling = Ruling(**{kind: {}})
    assert (names_a_match(ruling), outdate_subtotals([ruling])) == (
        needs_results,
        outdates_subtotals,
    )


def test_a_pause_lasts_until_it_is_resumed():
    paper = Paper("ab")
    paper.rule(pause={}, reason="fire drill")
    assert paper.standings["status"] == "paused"
    paper.rule(resume={})
    assert paper.standings["status"] == "unfinished"
    shown = [(each["text"], each["reason"]) for each in paper.standings["rulings"]]
    assert shown == [("paused", "fire drill"), ("resumed", "")]


def test_new_terms_leave_the_others_as_they_are():
    paper = Paper("ab")
    paper.rule(set={"clock": "move=2s"})
    assert paper.ledger.no_show_ms == 600_000
    paper.rule(set={"no_show": "never"})
    assert (paper.standings["clock"], paper.ledger.no_show_ms) == ("move=2s", None)


def test_a_withdrawn_bot_keeps_its_results_forfeits_the_rest_and_comes_last():
    paper = Paper("abc", matches=2)
    paper.play("ab", "a")
    paper.play("ab", "a")
    paper.play("ac", VOID, ending="aborted")
    paper.rule(withdraw={"bot": "a"})
    paper.finish(lambda _: DRAW)
    assert [paper.column(key) for key in ("wins", "draws", "losses", "forfeit_losses")] == [
        [2, 0, 2],
        [0, 2, 2],
        [2, 2, 0],
        [2, 0, 0],
    ]
    assert paper.column("rank") == [3, 2, 1]


def test_void_results_count_for_nobody_until_the_host_restores_them():
    paper = Paper("abc").finish(max)
    paper.rule(withdraw={"bot": "a", "void_results": True})
    assert (paper.column("score"), paper.standings["matches"]) == ([0, 0, 1], 1)
    paper.rule(withdraw={"bot": "a"})
    assert paper.column("score") == [0, 1, 2]


def test_in_a_swiss_a_tie_against_a_voided_bot_becomes_a_bye():
    paper = Paper("abcd", format="swiss", rounds=1).finish()
    paper.rule(withdraw={"bot": "a", "void_results": True})
    assert (paper.column("byes"), paper.column("score")) == ([0, 0, 1, 0], [0, 1, 1, 0])


def test_a_match_aborted_by_a_withdrawal_counts_once_in_a_gauntlet():
    paper = Paper("abc", format="gauntlet", matches=2)
    paper.play("ac", VOID, ending="aborted")
    paper.play("ac", VOID, ending="aborted")
    paper.rule(withdraw={"bot": "c"})
    paper.play("ab", "b")
    paper.play("ab", DRAW)
    assert paper.column("rank") == [2, 1, 3]  # 62% and 75%
    paper.rule(award={"match_id": paper.results[2].match_id})
    assert paper.column("rank") == [1, 2, 3]  # 75% and 50%


def test_a_withdrawal_from_an_sprt_forfeits_nothing():
    paper = Paper("ab", sprt="0,10", matches=100)
    paper.play("ab", "a")
    paper.rule(withdraw={"bot": "b"})
    assert (paper.column("wins"), paper.standings["status"]) == ([1, 0], "finished")


def test_a_knockout_winner_that_withdraws_gives_way_until_the_next_round_is_paired():
    paper = Paper("abcd", format="knockout")
    paper.play("ad", "a")
    paper.rule(withdraw={"bot": "a"})
    paper.play("bc", "b")
    assert [set(fixture.bots) for fixture in paper.due()] == [{"b", "d"}]
    paper.rule(withdraw={"bot": "b"})
    assert (paper.due(), paper.column("rank")) == ([], [4, 3, 2, 1])


def test_a_rematch_of_a_bot_takes_those_of_its_matches_that_stand():
    paper = Paper("abcd", matches=2).finish()
    paper.rule(withdraw={"bot": "d"})
    for _ in range(2):
        paper.rule(rematch={"bot": "A"})
        assert paper.standings["rulings"][-1]["text"] == "rematch of a's matches (4)"
        assert sorted("".join(each.bots) for each in paper.due()) == ["ab", "ac", "ba", "ca"]
        with pytest.raises(InputError, match="no match that can be played again"):
            paper.rule(rematch={"bot": "a"})
        paper.finish()


def test_a_rematch_reopens_the_same_slot():
    paper = Paper("ab", matches=2)
    first = paper.due()[0]
    paper.finish()
    paper.rule(rematch={"match_ids": [" A000", "a000f"]})
    assert paper.standings["rulings"][0]["text"] == "rematch of a000f"
    assert (paper.due(), paper.column("wins")) == ([first], [1, 0])
    assert paper.finish(max).column("wins") == [1, 1]


@pytest.mark.parametrize(
    ("winner", "scores", "points", "forfeits"),
    [
        ("b", [0, 1], [0, 0], [0, 0]),
        ("", [0.5, 0.5], [0, 0], [0, 0]),
        ("a", [1, 0], [2, 0], [1, 0]),
    ],
)
def test_the_last_award_of_a_match_stands(winner, scores, points, forfeits):
    paper = Paper("ab")
    match_id = paper.play("ab", "a", ending="timeout", points=2)
    paper.rule(award={"match_id": match_id, "winner": "b"})
    paper.rule(award={"match_id": match_id, "winner": winner})
    assert list(map(paper.column, ("score", "points", "forfeit_wins"))) == [
        scores,
        points,
        forfeits,
    ]


def test_deciders_stop_counting_when_an_award_settles_the_tie_without_them():
    paper = Paper("ab", format="knockout")
    disputed = paper.play("ab", DRAW)
    paper.finish(max)
    paper.rule(award={"match_id": disputed, "winner": "a"})
    assert (paper.column("rank"), paper.column("score")) == ([1, 2], [1, 0])


@pytest.mark.parametrize(
    ("ruling", "cause"),
    [
        ({}, "of no kind"),
        ({"pause": {}, "reason": "é" * 513}, "over 1024 bytes"),
        ({"set": {}}, "nothing to set"),
        ({"set": {"clock": "fast"}}, "fast"),
        ({"set": {"no_show": "soon"}}, "cannot read the duration"),
        ({"withdraw": {"bot": "z"}}, "not in this tournament"),
        ({"rematch": {}}, "name a match"),
        ({"rematch": {"match_ids": [""]}}, "not a finished match"),
        ({"rematch": {"match_ids": ["a00"]}}, "begins several ids"),
        ({"rematch": {"match_ids": ["a000"]}}, "already been set aside"),
        ({"rematch": {"match_ids": ["a001"]}}, "'c' is withdrawn"),
        ({"award": {"match_id": "a001", "winner": "b"}}, "that match was between"),
        ({"award": {"match_id": "a002", "winner": "a"}}, "the results of 'd' are void"),
    ],
)
def test_a_ruling_that_makes_no_sense_is_refused(ruling, cause):
    paper = Paper("abcd")
    for bots in ("ab", "ac", "ad"):
        paper.play(bots, "a")
    paper.rule(rematch={"match_ids": ["a000"]})
    paper.rule(withdraw={"bot": "c"})
    paper.rule(withdraw={"bot": "d", "void_results": True})
    with pytest.raises(InputError, match=cause):
        paper.rule(**ruling)


def test_a_knockout_round_stands_once_the_next_is_paired():
    paper = Paper("abcd", format="knockout").finish()
    with pytest.raises(InputError, match="round 2 is already paired"):
        paper.rule(award={"match_id": "a000"})


def test_a_rulings_time_has_a_fraction_even_on_the_second():
    paper = Paper("ab")
    paper.rule(pause={}, at={"seconds": 60})
    assert paper.standings["rulings"][0]["at"] == "1970-01-01T00:01:00.000Z"
