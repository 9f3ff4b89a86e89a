"""What the final and the marks are made of."""

import contextlib
import csv
import io

import pytest

from barpoint.v1.tournament_pb2 import Ruling
from barpoint_referee.contest import final
from barpoint_referee.contest.state import timestamp
from barpoint_referee.errors import NotNowError
from barpoint_referee.match.results import result_of
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_server.files.results_csv import write_marks
from barpoint_server.store.contest import now_ms
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.store.writer import Writer
from tests.support.contest import HEAD, HOUR_MS
from tests.support.scribe import Scribe, claim_tournament

FORMULA = '=1+2,"é"'


def begin(contest, *ranking):
    for team in ranking:
        contest.hand_in(team, f"code of {team}")
    contest.rule(close={})
    return contest.api.store.begin_final(contest.state, ranking)


def play(contest, name, loser, crashes=False):
    """Write down all its matches. `loser` is given each one's bots, and its number in its tie."""
    tournaments = Tournaments(contest.api.database)
    with contextlib.closing(Writer(contest.api.database, served=False)) as writer:
        owner = claim_tournament(contest.api.database, writer, name)
        ledger = tournaments.ledger(name)
        tournaments.add_rounds(name, next_rounds(ledger), len(ledger.rulings), owner)
        ledger = tournaments.ledger(name)
        for tie in ledger.ties:
            for round_, slot, pair, bots, number, _ in ledger.due(tie):
                place = {"tournament": name, "round": round_, "slot": slot, "pair": pair}
                scribe = Scribe(f"{name} {round_} {slot}", bots, **place)
                updates = [scribe.start()]
                if bots[scribe.match.decision.seat] != loser(bots, number):
                    updates.append(scribe.move())
                for update in [*updates, scribe.crash() if crashes else scribe.resign()]:
                    writer.commit([update])
                assert bots[1 - result_of(scribe.match).winner] == loser(bots, number)
        tournaments.finish(name, len(ledger.rulings), owner)


def test_the_final_has_one_version_of_each_team_and_none_of_the_ladders_results(on_either):
    contest = on_either(teams=("owls", "foxes", "hares", "moles"))
    for team, code in (("owls", "old"), ("owls", "new"), ("foxes", "f"), ("hares", "h")):
        contest.hand_in(team, code)
    contest.hand_in("owls", "broken", works=False)
    contest.record(*[("owls", "foxes")] * 3)
    contest.rule(withdraw={"bot": "hares"})
    state = contest.state
    closing = contest.api.store.begin_final(state, state.entered)
    assert contest.api.store.begin_final(state, state.entered) is None
    ledger = Tournaments(contest.api.database).ledger(closing.final)
    assert closing.tournaments == ["AI 101 final", "AI 101 marks"]
    wanted = {"owls": state.numbered["owls", 2].digest, "foxes": state.active["foxes"].digest}
    assert (ledger.digests, ledger.ties, ledger.plan.scheduled) == (wanted, [], 20)
    assert ledger.plan.sandbox
    with pytest.raises(NotNowError, match="the final has begun"):
        contest.send("owls", "later", by_host=True)


def test_the_host_is_told_as_soon_as_there_are_more_teams_than_the_final_takes(stored, shell):
    contest = stored(teams=[f"team {number}" for number in range(255)])
    assert "Warning" not in shell.run("bots", "add", "the last that fits").stderr
    told = shell.run("bots", "add", "one too many").stderr
    assert "Warning: there are 257 teams, and a final takes 256" in told
    assert "257 teams" in shell.json("contest", "show")["warnings"][0]
    contest.edit(f"{HEAD}final.top = 64\n")
    assert contest.api.describe(for_host=True).warnings == []


def test_every_team_is_marked_however_many_a_tournament_takes(stored, monkeypatch):
    monkeypatch.setattr(final, "MOST_BOTS", 3)
    teams = ["a", "b", "c", "d", "e"]
    name = "An Introduction to Artificial Minds 2027"
    text = f'name = "{name}"\nvariant = "backgammon"\n[final]\nformat = "swiss"\nrounds = 9\n'
    contest = stored(text, teams=teams)
    tournaments = Tournaments(contest.api.database)
    plans = [tournaments.load(each).plan for each in begin(contest, *teams).tournaments]
    assert ["".join(plan.bots) for plan in plans] == ["abc", "randomab", "randomcd", "randome"]
    assert (plans[0].name, plans[0].rounds) == ("An Introduction to Artificial Mind final", 3)
    assert {plan.matches for plan in plans[1:]} == {200}


def test_a_mark_that_is_nearly_significant_stays_undecided_and_gets_no_more_matches(stored):
    wins = {"owls": 14, "foxes": 15, FORMULA: 5}
    text = f"{HEAD}marks.matches = 20\nfinal.matches = 2\nfinal.top = 2\n"
    contest = stored(text, teams=[*wins, "absent", "broken"])
    contest.hand_in("broken", "x", works=False)
    closing = begin(contest, *wins)
    play(contest, closing.final, lambda bots, _: "owls")
    with pytest.raises(NotNowError, match="60 matches left"):
        contest.api.marks()
    assert contest.api.ladder()["status"] == "final"

    def loser(bots, number):
        (team,) = set(bots) - {"random"}
        return "random" if number < wins[team] else team

    play(contest, closing.marks[0], loser)

    assert contest.api.ladder()["status"] == "finished"
    assert contest.api.store.unfinished(closing) == []
    marks = contest.api.marks()
    assert [
        (team["rank"], team["name"], mark["wins"], mark["losses"], mark["verdict"], team["note"])
        for team in marks["teams"]
        for mark in team["baselines"].values()
    ] == [
        (1, "foxes", 15, 5, "beat", ""),
        (2, "owls", 14, 6, "undecided", ""),
        (3, FORMULA, 5, 15, "lost", "ranked by the ladder"),
        (None, "absent", 0, 0, "undecided", "no usable hand-in"),
        (None, "broken", 0, 0, "undecided", "no version worked"),
    ]
    assert 0.44 < marks["teams"][1]["baselines"]["random"]["score_low"] < 0.5
    written = write_marks(marks).encode()
    rows = list(csv.DictReader(io.StringIO(written.decode("utf-8-sig"))))
    assert written.startswith(b"\xef\xbb\xbf")
    assert [(row["rank"], row["name"], row["random_verdict"]) for row in rows[2:4]] == [
        ("3", f"'{FORMULA}", "lost"),
        ("", "absent", ""),
    ]


def test_no_team_beats_a_baseline_by_its_crashes(stored):
    contest = stored(f"{HEAD}marks.matches = 20\n", teams=["owls"])
    play(contest, begin(contest, "owls").marks[0], lambda *_: "random", crashes=True)
    (owls,) = contest.api.marks()["teams"]
    mark = owls["baselines"]["random"]
    assert [mark[key] for key in ("wins", "score_low", "verdict")] == [20, 0, "undecided"]
    assert owls["note"] == "random forfeited 20 matches"


def test_a_withdrawal_reaches_a_final_that_has_begun(on_either):
    contest = on_either(f"{HEAD}marks.matches = 2\n")
    closing = begin(contest, "owls", "foxes")
    contest.rule(withdraw={"bot": "owls", "void_results": True})
    tournaments = Tournaments(contest.api.database)
    assert [tournaments.ledger(name).voided for name in closing.tournaments] == [{"owls"}] * 2
    play(contest, closing.marks[0], lambda *_: "random")
    ranks = [(team["name"], team["rank"], team["note"]) for team in contest.api.marks()["teams"]]
    assert ranks == [("foxes", 1, ""), ("owls", None, "withdrawn")]


def test_a_team_that_is_withdrawn_from_the_final_alone_has_no_rank(stored):
    contest = stored(f"{HEAD}marks.matches = 0\n")
    ruling = Ruling(withdraw={"bot": "owls"})
    Tournaments(contest.api.database).add_ruling(begin(contest, "owls", "foxes").final, ruling)
    ranks = [(team["name"], team["rank"], team["note"]) for team in contest.api.marks()["teams"]]
    assert ranks == [("foxes", 1, ""), ("owls", None, "withdrawn from AI 101 final")]


def test_an_extension_after_the_final_has_begun_must_reopen_the_contest(stored):
    contest = stored()
    first = begin(contest, "owls", "foxes")
    extend = {"team": "owls", "until": timestamp(now_ms() + HOUR_MS)}
    with pytest.raises(NotNowError, match="--reopen"):
        contest.rule(extend=extend)
    contest.rule(extend={**extend, "reopen": True})
    assert Tournaments(contest.api.database).ledger(first.final).paused
    assert contest.hand_in("owls", "mended") == 2
    with pytest.raises(NotNowError, match="the deadline has passed"):
        contest.send("foxes", "mended", at_ms=now_ms() + 1)
    assert begin(contest, "owls").tournaments == ["AI 101 marks 2"]
