"""`barpoint export`, and reading its files back."""

import json
import subprocess

import pytest

from barpoint_referee.errors import InputError
from barpoint_server.files.jsonl import read_logs, write_log
from tests.support.commands import BARPOINT, PATIENCE, clean_environment
from tests.support.played import ODD_COMMENT, ODD_NAME, of_kind


def test_jsonl_has_the_field_names_as_written_and_includes_defaults(played):
    for log in played.logs:
        assert [event["seq"] for event in log] == list(range(1, len(log) + 1))
        assert log[0]["match_started"]["tournament"] == ""
    acted = next(acted for acted in of_kind("acted", played.logs[0]) if acted["seat"] == 0)
    assert acted["by_referee"] is False
    assert acted["kind"] == "PROMPT_KIND_MOVE"
    assert acted["position"]["you"]["bar"] == 0
    assert len(acted["position"]["you"]["points"]) == 24


def test_export_selects_a_match_or_a_bot(played):
    assert played.events(played.ids[1][:6]) == played.logs[1]
    assert played.events("--bot", ODD_NAME) == played.logs[0] + played.logs[1]


def test_names_and_comments_come_back_unchanged(played):
    assert played.logs[0][0]["match_started"]["bots"][0] == ODD_NAME
    comments = {a["comment"] for a in of_kind("acted", played.logs[0]) if a["seat"] == 0}
    assert {comment.rstrip("0123456789") for comment in comments} == {ODD_COMMENT}


def test_text_is_one_line_for_each_event_whatever_a_comment_holds(played):
    shown = played.run("export", "--format", "text").stdout

    assert len(shown.splitlines()) == sum(1 + len(log) for log in played.logs)
    assert r'# say "no" {0} [red]<b>it</b> \ é 🎲\n\x1b[2J\u2028end' in shown


def test_a_reader_that_leaves_early_is_no_failed_check(played):
    with subprocess.Popen(
        [BARPOINT, "export"],
        cwd=played.folder,
        env=clean_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as export:
        export.stdout.close()
        assert (export.stderr.read(), export.wait(PATIENCE)) == (b"", 141)


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.encode(), id="as-written"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), id="notepad"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-16"), id="powershell"),
        pytest.param(lambda text: text.replace("\n", " \n\n").rstrip().encode(), id="blank-lines"),
        pytest.param(lambda text: text.replace("\n", "\n\ufeff").encode(), id="joined-files"),
    ],
)
def test_an_export_reads_back_however_it_was_saved(played, tmp_path, save):
    path = tmp_path / "saved.jsonl"
    path.write_bytes(save(played.exported))

    logs = [list(map(json.loads, write_log(log))) for log in read_logs(str(path))]

    assert logs == played.logs


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"match_id": "a", "se', "line 2: not JSON at column 19"),
        (b"[1]", "line 2: not a JSON object"),
        (b"[" * 100_000, "line 2: its JSON is too deep"),
        (b'{"variant": "grasshopper"}', "line 2: not an event.*no match_id"),
        (b'{"match_id": "a", "seq": -1}', "line 2: not an event.*seq"),
        (b'{"match_id": "caf\xe9"}', "line 2 is not UTF-8"),
        (b"x" * (2**20 + 1), "line 2 is over 1,048,576 characters"),
    ],
    ids=["cut", "list", "deep", "foreign", "wrong-type", "latin-1", "long"],
)
def test_a_line_that_is_no_event_is_named_with_its_fault(tmp_path, line, cause):
    path = tmp_path / "bad.jsonl"
    path.write_bytes(b'{"match_id": "a", "seq": 1}\n' + line)

    with pytest.raises(InputError, match=cause):
        list(read_logs(str(path)))


def test_a_public_export_has_no_crash_text_and_still_verifies(shell):
    shell.write("bot.py", "def choose(prompt):\n    raise KeyError('my opening book')\n")
    shell.run("match", "grasshopper", "bot.py", "random")

    public = shell.run("export", "--public").stdout

    assert "my opening book" in shell.run("export").stdout
    assert "bot crashed: KeyError" in public
    assert "my opening book" not in public
    assert shell.json("verify", "-", stdin=public)["ok"]
