"""The standings as the commands print them."""

from barpoint.v1.tournament_pb2 import Entrant, Ruling
from barpoint_server.cli.display.standings import ranking, report
from tests.referee.tournament.paper import DRAW, Paper


def rows(paper):
    return [" ".join(line.split()) for line in ranking(paper.standings)[1:]]


def test_an_interval_that_is_cut_short_shows_both_of_its_ends():
    paper = Paper("ab", matches=20).finish()
    assert rows(paper) == [
        "a 20 0 0 20 +1.00 (+0.85 to +1.00)",
        "b 0 0 20 0 -1.00 (-1.00 to -0.85)",
    ]


def test_an_open_end_is_no_number_and_a_bot_with_no_games_has_no_rating():
    paper = Paper("abc")
    paper.play("ab", "a")
    winner, absent, loser = rows(paper)
    assert winner.endswith(" to +∞) -")
    assert "(-∞ to " in loser
    assert absent == "2 c 0 0 0 0 0 - -"


def test_matches_that_reached_the_limit_on_decisions_are_counted_and_explained():
    paper = Paper("abc", variant="acey-deucey", max_decisions=1500)
    paper.play("ab", DRAW, ending="max_decisions")
    explained = "1 match ended in a game that was drawn, as it was not over after 1,500 decisions."
    assert explained in report(paper.standings)


def test_a_bot_whose_code_was_replaced_is_marked():
    paper = Paper([Entrant(name=name, spec="x.py", digest=name * 64) for name in "ab"]).finish()
    paper.rulings.append(Ruling(replace={"bot": "b", "digest": "f" * 64}))
    lines = report(paper.standings)
    assert [row.split(" 0")[0] for row in rows(paper)] == ["a 1", "b (replaced)"]
    assert "b: its code was replaced midway, by ffffffff" in lines
    assert lines[-1].endswith("so this result is over more than one program.")
