"""GNU Backgammon IDs and XGIDs: against the program itself, and in the commands."""

import json
import random
import re

import pytest

from barpoint_referee.errors import InputError
from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.rules.game import Crawford, Cube, Phase, Stakes
from barpoint_referee.rules.variants import make_variant
from barpoint_server.files.jsonl import write_log
from barpoint_server.files.scenes import scenes
from tests.referee.match.driver import Table
from tests.support.gnubg import run_gnubg
from tests.support.screen import on_screen

BACKGAMMON = make_variant("backgammon")
START = "4HPwATDgc/ABMA"
START_TEXT = "24:2 13:5 8:3 6:5 | 24:2 13:5 8:3 6:5"
XG = "XGID=-b----E-C---eE---c-e----B-"
DOUBLED = f"{START}:cBEAAAAAAAAA"  # from gnubg, after `double` in a money game


@pytest.fixture(scope="module")
def matches():
    """Random matches: for each, its log and the game at each of its decisions, by seq."""
    found = []
    for seed, points in enumerate((0, 1, 5, 3, 3, 3, 3, 2, 2, 2, 11)):
        rng, games = random.Random(seed), {}
        table = Table("backgammon", chance=Chance(seeded_secret(str(seed), "")), points=points)
        while decision := table.match.decision:
            games[decision.seq] = decision.game
            if decision.game.phase is Phase.MOVE:
                table.play(rng.randrange(len(decision.actions)))
            else:
                table.play(
                    int(rng.random() < (0.05 if decision.game.phase is Phase.OFFER_CUBE else 0.4))
                )
        found.append((table.log, games))
    return found


def high_die_first(game):
    return game._replace(dice=game.dice and (max(game.dice), min(game.dice)))


def xgid_of(game):
    """Written here on its own, so that gnubg reads the text that the referee reads."""
    bottom, top = game.seen_by(1), game.seen_by(0)
    places = "".join(
        chr(64 + bottom.you[p]) if p and bottom.you[p]
        else chr(96 + top.you[25 - p]) if p < 25 and top.you[25 - p]
        else "-"
        for p in range(26)
    )  # fmt: skip
    stakes, sign = game.stakes, {None: 0, 0: -1, 1: 1}
    dice = "".join(map(str, game.dice or (0, 0)))
    cube = f"{stakes.cube.value.bit_length() - 1}:{sign[stakes.cube.owner]}"
    score = f"{stakes.score[1]}:{stakes.score[0]}:{int(stakes.crawford is Crawford.THIS_GAME)}"
    return f"XGID={places}:{cube}:{sign[game.seat]}:{dice}:{score}:{stakes.points}:10"


def test_ids_agree_with_gnubg_on_seeded_random_positions(matches):
    every = [high_die_first(game) for _, games in matches for game in games.values()]
    games = random.Random(0).sample([g for g in every if g.phase is not Phase.ANSWER_CUBE], 200)
    commands = ["set confirm default no", "set player 0 human"]
    for game in games:
        commands += [f"set xgid {xgid_of(game)}", "show board", "show jacoby"]

    *answers, _ = run_gnubg(commands).split("New money sessions")

    assert {game.stakes.crawford for game in games} == set(Crawford)
    assert {game.stakes.cube.owner for game in games} == {None, 0, 1}
    for game, answer in zip(games, answers, strict=True):
        theirs = ":".join(re.findall(r"ID *: (\S+)", answer)[-2:])
        assert BACKGAMMON.write_id(game) == theirs
        assert BACKGAMMON.read_game(theirs, None) == game
        assert BACKGAMMON.read_game(xgid_of(game), None) == game


def test_the_id_that_replay_shows_gives_back_the_decision_that_was_open(matches):
    phases = set()
    for log, games in matches:
        for scene in scenes(log):
            if game := games.get(scene.event.seq):
                (line,) = scene.id_lines()
                assert BACKGAMMON.read_game(line.removeprefix("ID "), None) == high_die_first(game)
                phases.add(game.phase)
    assert phases == {Phase.MOVE, Phase.OFFER_CUBE, Phase.ANSWER_CUBE}


def test_a_double_on_offer_is_put_to_the_other_seat_as_in_gnubg():
    uneven = "4HPwATDgc/ABKA"
    setting = ["set player 0 human", "set jacoby off", f"set gnubgid {uneven}:cAkAAAAAAAAE"]
    theirs = ":".join(re.findall(r"ID *: (\S+)", run_gnubg([*setting, "double"]))[-2:])

    game = BACKGAMMON.read_game(theirs, None)

    assert (game.seat, game.phase, game.position.opponent[23]) == (0, Phase.ANSWER_CUBE, 1)
    assert BACKGAMMON.write_id(game) == theirs
    assert BACKGAMMON.read_game("-b----E-C---eE---c-e---AA-:0:0:1:D:0:0:0:0:10", None) == game


def test_given_dice_override_those_of_an_id_and_leave_its_stakes():
    game = BACKGAMMON.read_game(f"{XG}:1:1:-1:52:1:3:0:7:10", (6, 6))

    assert (game.seat, game.dice) == (0, (6, 6))
    assert game.stakes == Stakes(7, (3, 1), Crawford.NOT_YET, Cube(2, 1))


def test_without_the_cube_an_id_must_leave_it_in_the_centre():
    no_cube = make_variant("backgammon", {"cube": "off"})

    assert no_cube.read_game(f"{XG}:0:0:1:31:6:3:1:7:10", None).stakes == Stakes(7, (3, 6))
    with pytest.raises(InputError, match="cube=off"):
        no_cube.read_game(f"{XG}:1:1:1:31:0:0:0:7:10", None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (START[:-1], "must be 14 letters"),
        (f"{START}:cAk", "must be 12 letters"),
        ("/" * 14, "more than 15 checkers"),
        ("AAAAAAAAAAAAAA", "both sides have borne off"),
        ("AQAAAAAAAAAAAA", "game is over"),
        ("AQAAAAAAAACAAA", "beyond the board"),
        (f"{START}:cAoAAAAAAAAA", "game that is over"),
        (f"{START}:cIkHAAAAAAAA", "a die in the ID"),
        (f"{START}:cCkAAAAAAAAA", "offer to resign"),
        (f"{START}:YAkAAAAAAAAA", "neither in the centre"),
        ("Match ID   : cIkFAAAAAAAE", "give the position ID"),
        (f"Position ID: {START}\nMatch ID   : cIk", "must be 12 letters"),
        (f"Position ID: {START}\nPosition ID: 4HPhASLgc/ABMA", "several positions"),
        ("XGID=nonsense", "cannot read the XGID"),
        ("XGID=Ab----E-C---eE---c-e----A-:0:0:1:31:0:0:0:0:10", "other side's bar"),
        (f"{XG}:0:0:1:B:0:0:0:0:10", "beaver"),
        (f"{XG}:7:1:1:31:0:0:0:0:10", "128, over 64"),
        (f"{XG}:0:0:1:31:7:0:0:7:10", "match is over"),
        (f"{XG}:0:0:1:31:2:0:1:7:10", "one point short"),
        (f"{XG}:0:0:1:00:2:6:1:7:10", "give dice"),
        (f"{XG}:1:-1:1:D:0:0:0:7:10", "may not double"),
    ],
)
def test_a_bad_id_gets_a_one_line_cause(text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        BACKGAMMON.read_game(text, None)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    "pasted",
    [
        "Position ID: {position}\nMatch ID   : {match}",
        " GNU Backgammon  Position ID: {position}\r\n     Match ID   : {match}\r\n | X  O |  | O |",
        "Match ID: {match}, Position ID: {position}.",
        "Position\u00a0ID: {position} Match\u00a0ID\u00a0: {match}",
        "GNU Backgammon ID: {position}:{match}",
        "GNUBGID {position}:{match}",
        "ID {position}:{match}",
        "{position} {match}",
        "{match}:{position}",
        "`{position}==:{match}`",
        "4HPwATDgc%2FABMA%3A{match}",
        '"XGID={xgid}"',
        "XGID: {xgid}",
        "XGID={xgid}\n\nX:Player 1   O:Player 2\n | X  O |  | O |",
    ],
)
def test_an_id_is_read_as_it_is_pasted(pasted):
    xgid = "-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:0:10"
    text = pasted.format(position=START, match="cIkFAAAAAAAE", xgid=xgid)
    assert BACKGAMMON.read_game(text, None) == BACKGAMMON.read_game(f"{START}:cIkFAAAAAAAE", None)


def test_an_xgid_that_begins_with_a_dash_is_not_taken_for_an_option(shell):
    listed = shell.json("legal", "backgammon", XG.removeprefix("XGID=") + ":0:0:1:00:0:0:0:0:10")
    assert listed["actions"] == ["roll", "double"]


def test_legal_takes_ids_and_lists_cube_actions_where_there_are_no_dice(shell):
    positions = [START, DOUBLED, f"{START}:cIkFAAAAAAAE", f"{XG}:0:0:1:31:0:0:0:0:10"]
    lines = "".join(f'{{"variant": "backgammon", "position": "{p}"}}\n' for p in positions)

    offer, answer, *moves = shell.run("legal", "--batch", stdin=lines).stdout.splitlines()

    assert re.findall("roll|double|take|drop", offer + answer) == ["roll", "double", "take", "drop"]
    assert START_TEXT in offer
    plays = shell.json("legal", "backgammon", START, "--dice", "3-1")
    assert [json.loads(line) for line in moves] == [plays, plays]


def test_ask_gives_the_bot_the_cube_and_the_score_of_an_id(shell):
    told = "f'{p.cube} {p.you.score}-{p.opponent.score} to {p.points}'"
    shell.write("bot.py", f"def choose(p):\n    return 'take', {told}\n")

    asked = shell.run("ask", "bot.py", "backgammon", f"{XG}:1:1:1:D:1:3:0:7:10")

    assert asked.stdout == "take  # 2 3-1 to 7\n"


def test_replay_shows_the_id_in_a_pipe_and_on_a_small_terminal(shell, matches):
    log, games = matches[2]
    shell.write("log.jsonl", "\n".join(write_log(log)))
    seq = list(games)[20]

    piped = shell.run("replay", "log.jsonl").stdout
    with on_screen(shell.folder, "replay", "log.jsonl", "--seq", seq) as screen:
        shown = screen.showing("q quit").rstrip()

    assert f"\nID {START}:" in piped
    assert piped.count("\nID ") == piped.count("┌")
    assert f"ID {BACKGAMMON.write_id(games[seq])}" in shown
    assert shown.count("\n") < 24
