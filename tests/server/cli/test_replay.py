"""`barpoint replay`, into a pipe and on a terminal."""

from google.protobuf.json_format import ParseDict

from barpoint.v1 import game_pb2
from barpoint_referee.match import wire
from barpoint_referee.rules.variants import make_variant
from tests.support.played import of_kind
from tests.support.screen import on_screen

RIGHT, LEFT, DOWN = "\x1b[C", "\x1b[D", "\x1b[B"


def test_replay_into_a_pipe_prints_each_board_plainly_from_a_database_or_a_file(played):
    log = played.logs[0]

    shown = played.run("replay", played.ids[0]).stdout

    assert shown.count("┌") == len(of_kind("game_started", log) + of_kind("acted", log))
    assert "\x1b" not in shown
    assert played.run("replay", "all.jsonl", "--match", played.ids[0][:6].upper()).stdout == shown


def test_replay_of_a_file_takes_its_last_match(played):
    assert played.json("replay", "all.jsonl") == {"events": played.logs[-1]}


def test_keys_step_forward_and_back_on_a_terminal(played):
    log = played.logs[2]
    with on_screen(played.folder, "replay", "last") as screen:

        def at(seq):
            screen.showing(f"event {seq} of {len(log)}")
            return screen.showing("q quit").rstrip()

        first = at(4)
        assert "in:15 | in:15" in first
        screen.press(RIGHT * 2)
        assert log[5]["acted"]["action"] in at(6)
        screen.press(LEFT * 2)
        assert at(4) == first
        screen.press(DOWN)
        assert at(14).count("\n") < 24
        screen.press("G" + RIGHT)
        assert "wins the match" in at(len(log))
        screen.press("g" + LEFT)
        assert "┌" not in at(1)
        assert not screen.echoes

        screen.press("q")
        assert screen.wait() == 0
        assert screen.echoes


def test_the_position_under_the_board_has_the_seat_to_act_first(played):
    event = next(e for e in played.logs[0][12:] if e.get("acted", {}).get("seat") == 1)
    with on_screen(played.folder, "replay", played.ids[0], "--seq", event["seq"] - 1) as screen:
        shown = screen.showing("q quit")

    grasshopper = make_variant("grasshopper")
    position = next(line for line in shown.splitlines() if " | " in line)
    actions = grasshopper.actions(grasshopper.at(grasshopper.read_position(position), None))
    after = actions.outcome(actions.find(event["acted"]["action"]))
    assert wire.position_from(ParseDict(event["acted"]["position"], game_pb2.Position())) == after
    assert "[bold]<i>" in shown
