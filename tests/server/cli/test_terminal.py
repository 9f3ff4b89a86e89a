"""Drawing a match on a terminal."""

from random import Random

from barpoint_server.cli.display.terminal import animate
from barpoint_server.files.scenes import scenes
from tests.referee.match.driver import Table


def test_a_long_line_is_shown_whole_under_the_board(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    log = Table("backgammon", points=1, max_decisions=2).play_out(Random(1)).log

    animate(scenes(log))

    shown = capsys.readouterr().out
    assert len(shown.splitlines()) <= 24
    assert " ".join(shown.split()).endswith("(nobody reached 1 point in the games allowed)")
