"""`barpoint legal` and `barpoint ask`."""

import json
import subprocess

import pytest

from barpoint_referee.match.chance import Chance
from barpoint_server.files.jsonl import write_log
from tests.referee.match.driver import Table
from tests.referee.rules.plain_rules import OPTIONS, cases
from tests.support.commands import wait_until
from tests.support.played import as_jsonl

OPENING = ("grasshopper", "in:14 | in:14")


def batch(shell, text, status=0):
    done = shell.run("legal", "--batch", stdin=text, status=status)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def test_legal_prints_each_action_beside_its_result_and_writes_no_file(shell):
    shown = shell.run("legal", "acey-deucey", "in:15 | in:15", "--dice", "6-1").stdout

    results = {line.split("  ")[-1] for line in shown.splitlines()}
    assert results == {"in:13 24 19 | in:15", "in:14 18 | in:15"}
    assert not list(shell.folder.iterdir())


def test_legal_follows_the_rule_options(shell):
    question = ("legal", "acey-deucey", "2 1 | 3", "--dice", "6-5")

    assert shell.json(*question) == {"actions": [], "results": []}
    for rule in ("bear_off=standard", "bear-off=standard"):
        assert shell.json(*question, "--rule", rule)["results"] == ["- | 3"]


def test_a_position_that_begins_with_a_dash_is_not_taken_for_an_option(shell):
    assert shell.json("legal", "grasshopper", "- | A1") == {"actions": [], "results": []}


@pytest.mark.parametrize(("variant", "rules"), OPTIONS)
def test_batch_agrees_with_the_plain_rules(shell, variant, rules):
    asked = cases(variant, rules, 40)
    questions = (
        {"variant": variant, "rules": rules, "position": case.position, "dice": case.dice}
        for case in asked
    )

    answers, _ = batch(shell, as_jsonl(questions))

    for case, answer in zip(asked, answers, strict=True):
        assert sorted(answer["results"]) == sorted(case.results), case
        if case.actions is not None:
            assert sorted(answer["actions"]) == sorted(case.actions), case


def test_batch_writes_the_scored_mark_only_if_the_position_has_one(shell):
    positions = ["A1 D6:2 | B1", "A1 D6:2 | B1 scored"]

    (plain, marked), _ = batch(
        shell, as_jsonl({"variant": "grasshopper", "position": text} for text in positions)
    )

    assert not any("scored" in result for result in plain["results"])
    assert any("scored |" in result for result in marked["results"])
    assert plain["actions"] == marked["actions"]


def test_batch_keeps_its_answers_in_step_past_bad_lines(shell):
    good = {"variant": "acey-deucey", "position": "in:15 | in:15", "dice": [6, 1]}
    text = "{oops\n" + as_jsonl(
        [good | {"dice": [7, 1]}, {"variant": 3}, good | {"dice": [6.0, 1.0]}]
    )

    answers, complaints = batch(shell, text, status=2)

    assert [list(answer) for answer in answers] == [["error"]] * 3 + [["actions", "results"]]
    assert "line 2: cannot read the dice '7-1'" in complaints


def test_batch_answers_each_line_before_the_next_is_sent(shell):
    engine = shell.start("legal", "--batch", stdin=subprocess.PIPE)

    engine.popen.stdin.write(b'{"variant": "grasshopper", "position": "in:14 | in:14"}\n')
    engine.popen.stdin.flush()

    wait_until(lambda: engine.stdout.endswith("\n"), "the answer")
    assert json.loads(engine.stdout)["actions"] == [f"in/A{n}" for n in range(1, 7)]


def test_ask_keeps_what_a_bot_prints_out_of_the_result(shell):
    shell.write("bot.py", 'def choose(prompt):\n    print("hmm")\n    return "in/a3", "why"\n')

    assert shell.json("ask", "bot.py", *OPENING) == {
        "action": "in/A3",
        "action_index": 2,
        "result": "in:13 A3 | in:14",
        "comment": "why",
        "error": "",
        **dict.fromkeys(("value", "win_chance", "match_chance")),
    }


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 99", "99"),
        ("return 1 / 0", "ZeroDivisionError"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_ask_fails_a_bot_that_gives_no_legal_answer(shell, body, cause):
    shell.write("bot.py", f"def choose(prompt):\n    {body}\n")
    assert cause in shell.json("ask", "bot.py", *OPENING, status=1)["error"]


def test_ask_puts_a_logged_prompt_again_by_its_seq(played):
    event = next(e for e in played.logs[0][12:] if e.get("acted", {}).get("seat") == 0)

    reply = played.json("ask", "talker.py", "--match", played.ids[0], "--seq", event["seq"] - 1)

    assert reply["action"] == event["acted"]["action"]
    assert reply["comment"] == event["acted"]["comment"]  # which ends in the prompt's bot_seed


def test_ask_gives_the_bot_seed_of_a_match_that_has_its_own_secret_for_seeds(shell):
    table = Table(chance=Chance(bytes(32), seed_secret=bytes(range(32))))
    prompt = table.prompt()
    table.play("resign")
    shell.write("log.jsonl", "\n".join(write_log(table.log)))
    shell.write("bot.py", "def choose(prompt):\n    return 0, str(prompt.bot_seed)\n")

    reply = shell.json("ask", "bot.py", "--match", "log.jsonl", "--seq", prompt.seq)

    assert reply["comment"] == str(prompt.bot_seed)


def test_ask_finds_no_decision_after_the_last_action(played):
    last = [event["seq"] for event in played.logs[2] if "acted" in event][-1]
    done = played.run("ask", "greedy", "--match", "last", "--seq", last, status=2)
    assert f"no decision was open after event {last}" in done.stderr


def test_ask_takes_a_decision_with_dice_from_an_exported_file(played):
    event = next(e for e in played.logs[2][30:] if e.get("acted", {}).get("seat") == 0)

    shown = played.run("ask", "greedy", "--match", "all.jsonl", "--seq", event["seq"] - 1).stdout

    assert shown.split("  #")[0].strip() == event["acted"]["action"]
