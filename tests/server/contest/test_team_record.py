"""A team's public record: its rating over time, and its results by opponent."""

import numpy as np
import pytest

from barpoint_referee.stats.intervals import Estimate
from barpoint_referee.stats.progress import rating_after
from barpoint_server.store.reader import NotFoundError

ELO = "elo", "elo_low", "elo_high"


def record(contest, name):
    contest.api.cache.refit()
    return contest.api.team(name)


def results(team):
    return {o["name"]: (o["wins"], o["losses"], o["active"]["wins"]) for o in team["opponents"]}


def test_it_ends_at_the_ladders_rating_respects_rulings_and_has_nothing_private(on_either):
    contest = on_either()
    contest.hand_in("owls", "# our book"), contest.hand_in("foxes", "# theirs")
    contest.hand_in("owls", "# broken", works=False)
    assert (record(contest, "owls")["history"], record(contest, "owls")["opponents"]) == ([], [])
    contest.record(*[("owls", "random")] * 8, ("foxes", "owls"), ("foxes", "random"))
    contest.hand_in("owls", "# better")
    *_, slip = contest.record(("owls", "foxes"), ("owls", "random"), ("random", "owls"))
    contest.record(("owls", "foxes"), challenge=1)

    owls = record(contest, " OWLS ")
    assert results(owls) == {"foxes": (1, 1, 1), "random": (9, 1, 1)}
    assert [(each["version"], each["matches"]) for each in owls["versions"]] == [(1, 9), (3, 3)]
    assert [point["version"] for point in owls["history"]] == [1, 1, 3]
    assert owls["history"][0]["elo"] > owls["history"][1]["elo"]  # it had not lost yet
    assert [owls["history"][-1][key] for key in ELO] == [contest.ladder()["owls"][k] for k in ELO]
    assert not any(word in str(owls) for word in ("book", "broken", "did not build"))
    assert {point["elo"] for point in record(contest, "random")["history"]} == {0}

    contest.rule(discard={"match_ids": [slip]}, reason="an illness")
    contest.rule(withdraw={"bot": "foxes", "void_results": True})
    owls, foxes = record(contest, "owls"), record(contest, "foxes")
    assert results(owls) == {"random": (9, 0, 1)}
    assert [owls["history"][-1][key] for key in ELO] == [contest.ladder()["owls"][k] for k in ELO]
    assert (foxes["withdrawn"], foxes["history"], foxes["opponents"]) == (True, [], [])
    with pytest.raises(NotFoundError, match="no team 'bats'"):
        record(contest, "bats")


def test_a_rating_is_less_sure_early_on_and_finite_after_a_clean_sweep():
    scores, now = np.array([1.0] * 20 + [0.0, 1.0] * 90), Estimate(30, -20, 80)
    early, middle, last = rating_after([20, 60, 200], np.zeros(200), scores, now)
    assert last == pytest.approx(now)
    assert 1500 > early.value > middle.value > last.value
    assert early.high - early.low > middle.high - middle.low > last.high - last.low
