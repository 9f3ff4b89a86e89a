"""A dry run says why a bot would forfeit."""

from tests.support import cup

DRY_RUN = ("tournament", "run", "cup.toml", "--dry-run")

CHATTY = """read -r line; echo '{"events": true}'
while read -r line; do
    case $line in '{"prompt"'*) echo 0;; *match_ended*) echo good game;; esac
done"""


def test_it_shows_a_line_that_an_engine_writes_as_a_match_ends(shell):
    shell.write("chatty.sh", CHATTY)
    cup.write_cup(shell, {"a": "cmd:sh chatty.sh", "b": "random"}, variant="grasshopper")
    shown = shell.run(*DRY_RUN, status=2).stderr
    assert "the engine wrote 'good game'" in shown
    assert "stderr" in shown


def test_it_says_what_a_slow_first_decision_costs(shell):
    cold = "cmd:read line; echo ready; cat >/dev/null"
    cup.write_cup(shell, {"a": cold, "b": "random"}, clock="move=100ms")
    error = shell.run(*DRY_RUN, status=2).stderr.partition("in a trial match")[2]
    assert "never charged" in error
