"""A dry run says why a bot would forfeit."""

import json

import pytest

from barpoint_server.runs.dry_run import added_matches
from tests.referee.tournament.paper import Paper, plan_of
from tests.support import cup

DRY_RUN = ("tournament", "run", "cup.toml", "--dry-run")
SMALL_SAMPLE = {"barpoint_server.runs.dry_run._SAMPLE_MATCHES": 1}

CHATTY = """read -r line; echo '{"events": true}'
while read -r line; do
    case $line in '{"prompt"'*) echo 0;; *match_ended*) echo good game;; esac
done"""


def test_it_shows_a_line_that_an_engine_writes_as_a_match_ends(shell):
    shell.write("chatty.sh", CHATTY)
    cup.write_cup(shell, {"a": "cmd:sh chatty.sh", "b": "random"}, variant="grasshopper")
    shown = shell.run(*DRY_RUN, status=2, patched=SMALL_SAMPLE).stderr
    assert "the engine wrote 'good game'" in shown
    assert "stderr" in shown


def test_it_says_what_a_slow_first_decision_costs(shell):
    cold = "cmd:read line; echo ready; cat >/dev/null"
    cup.write_cup(shell, {"a": cold, "b": "random"}, clock="move=100ms")
    error = shell.run(*DRY_RUN, status=2, patched=SMALL_SAMPLE).stderr
    assert "never charged" in error.partition("in a trial match")[2]


def test_it_reports_every_fault_in_one_table(shell):
    shell.write("broken.py", "import no_such_module\n")
    shell.write("wrong.py", "def choose(prompt):\n    return 1 / 0\n")
    cup.write_cup(shell, {"a": "broken.py", "b": "random", "c": "wrong.py"})
    done = shell.run(*DRY_RUN, "--json", status=2, patched=SMALL_SAMPLE)
    broken, wrong = json.loads(done.stdout)["faults"]
    assert (broken["bot"], broken["log"]) == ("a", "barpoint-logs/a.log")
    assert "No module named 'no_such_module'" in broken["output"]
    assert (wrong["bot"], wrong["output"]) == ("c", "ZeroDivisionError: division by zero")
    assert [line[:3] for line in done.stderr.splitlines()[-4:-1]] == ["Bot", "a  ", "c  "]
    assert done.stderr.endswith("barpoint: 2 of 3 bots failed\n")


@pytest.mark.parametrize(("keys", "more"), [({}, {"matches": 4}), ({"format": "gauntlet"}, {})])
def test_it_counts_the_matches_that_a_changed_file_would_add(keys, more):
    paper = Paper("abcd", matches=2, **keys).finish()
    paper.rule(withdraw={"bot": "d"})
    added = added_matches(plan_of("abcx", **{"matches": 2, **keys, **more}), paper.standings)
    assert 0 < added == len(paper.carry_on("abcx", **more).due())
