"""The `mat` export, judged by what GNU Backgammon makes of it."""

import random
import re

import pytest

from barpoint_referee.errors import InputError
from barpoint_referee.match import wire
from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.match.terms import Lineup
from barpoint_referee.rules.game import Phase
from barpoint_referee.rules.position_ids import write_position_id
from barpoint_referee.rules.variants import make_variant
from barpoint_server.files.jsonl import read_logs
from barpoint_server.files.mat import safe_names, write_mat
from barpoint_server.files.scenes import scenes
from tests.referee.match.driver import Table
from tests.support.gnubg import run_gnubg

BOARD_OR_BLANK = re.compile(r"^(.[|+].*| +(GNU Backgammon  Position|Match) ID.*|)$")
SCORE = re.compile(r"The score \(after \d+ games?\) is: (\S+) (\d+), (\S+) (\d+) ")


def assert_imports(folder, exports):
    """Each of the (log, text) pairs imports in silence, with the log's games, board and score."""
    commands = ["set confirm default yes", "set confirm new off", "set jacoby off"]
    for number, (_, text) in enumerate(exports):
        (folder / f"{number}.mat").write_text(text, encoding="ascii")
        commands += ["show jacoby", f'import mat "{folder}/{number}.mat"', "show score"]
        commands.append(f'export match mat "{folder}/{number}-back.mat"')
    _, *answers = run_gnubg(commands).split(
        "New money sessions are played without the Jacoby rule."
    )
    for number, ((log, text), answer) in enumerate(zip(exports, answers, strict=True)):
        said, _, _ = answer.partition("The score (")
        assert [line for line in said.splitlines() if not BOARD_OR_BLANK.match(line)] == [], text
        first, first_score, second, second_score = SCORE.search(answer).groups()
        assert (first, second) == safe_names(log[0].match_started.bots)
        assert [int(first_score), int(second_score)] == score_of(log), text
        assert games_in((folder / f"{number}-back.mat").read_text()) == games_in(text)
        assert len(games_in(text)) == sum(event.HasField("game_started") for event in log)
        board = list(scenes(log))[-1].position
        ids = [write_position_id(board), write_position_id(board.swapped())]
        assert re.findall(r"Position ID: (\S+)", said)[-1] in ids


def score_of(log):
    ends = [event.game_ended for event in log if event.HasField("game_ended")]
    return [sum(end.points for end in ends if end.result == win) for win in wire.WINS]


def games_in(text):
    """For each game: the score before it, then its rolls, cube actions and points, in order."""
    words = re.compile(r" : \d+|\d\d:|Doubles => \d+|Takes|Drops|Wins \d+")
    return [words.findall(game) for game in re.split(r" Game \d+\n", text)[1:]]


def text_of(table):
    return "".join(f"{line}\n" for line in write_mat(table.log))


def table_for(seed, variant="backgammon", **terms):
    return Table(variant, chance=Chance(seeded_secret(str(seed), "")), **terms)


def play(table, until=lambda table: False, doubling=0.02):
    """Random plays, with few doubles and few drops, so that games get to their end."""
    rng = random.Random(1)
    while not table.ended and not until(table):
        decision = table.match.decision
        if decision.game.phase is Phase.MOVE:
            table.play(rng.randrange(len(decision.actions)))
        else:
            odds = doubling if decision.game.phase is Phase.OFFER_CUBE else 0.3
            table.play(int(rng.random() < odds))
    return table


def test_seven_point_matches_from_both_seats_import_with_the_same_games_and_score(shell):
    options = ("--points", 7, "--matches", 2, "--seed", 1)
    shell.run("match", "backgammon", "greedy", "random", *options)
    logs = list(read_logs(str(shell.write("all.jsonl", shell.run("export").stdout))))
    texts = [shell.run("export", log[0].match_id, "--format", "mat").stdout for log in logs]

    assert [[*log[0].match_started.bots].index("greedy") for log in logs] == [0, 1]
    assert_imports(shell.folder, list(zip(logs, texts, strict=True)))

    several = shell.run("export", "--format", "mat", status=2)
    assert (several.stdout, "holds one match" in several.stderr) == ("", True)


def test_another_variant_is_refused_before_any_output():
    with pytest.raises(InputError, match="is acey-deucey, and mat holds only standard backgammon"):
        next(write_mat(Table("acey-deucey").log))


def test_cube_actions_passes_crawford_money_no_cube_and_random_openings_import(tmp_path):
    no_cube = make_variant("backgammon", {"cube": "off"})
    tables = [
        *(play(table_for(seed, points=5), doubling=0.05) for seed in range(4)),
        *(play(table_for(seed), doubling=0) for seed in range(2)),
        play(table_for(0, points=1)),
        play(table_for(0, no_cube, points=3)),
        play(table_for(0, random_opening=6)),
    ]

    texts = [text_of(table) for table in tables]

    assert_imports(tmp_path, [(t.log, text) for t, text in zip(tables, texts, strict=True)])
    for covered in ("Takes", "Drops", "Doubles => 4", r"\d\d: *\n", "25/", "/0", "0 point match"):
        assert re.search(covered, "".join(texts)), covered
    assert {s.crawford for table in tables for s in table.events("game_started")} == {0, 1, 2}


ENDINGS = {
    "forfeit (resigned)": lambda table: table.play("resign"),
    "forfeit (crashed)": lambda table: table.match.crash(1 - table.seat, "Game 2: 31:"),
    "forfeit (illegal)": lambda table: [table.answer("1/2") for _ in range(3)],
    "No result (aborted)": lambda table: table.match.abort("enough"),
    "Unfinished": lambda table: None,
}
MOMENTS = (
    lambda table: True,
    lambda table: table.match.game_number == 2,
    lambda table: table.match.decision.game.phase is Phase.OFFER_CUBE,
    lambda table: table.match.decision.game.phase is Phase.ANSWER_CUBE,
    lambda table: table.match.decision.game.stakes.cube.value > 1,
    lambda table: table.match.decision.game.position.you.off > 12,
)


def test_a_match_that_stops_at_any_kind_of_moment_imports_and_says_how_it_ended(tmp_path):
    exports = []
    for words, end in ENDINGS.items():
        for seed, moment in enumerate(MOMENTS):
            table = play(table_for(seed, points=25), until=moment)
            end(table)
            table.commit()
            assert words in text_of(table).partition("point match")[0]
            exports.append((table.log, text_of(table)))

    assert_imports(tmp_path, exports)


def test_games_drawn_at_any_decision_import_with_no_points_and_the_header_says_why(tmp_path):
    tables = [
        play(table_for(1, points=points, max_decisions=most), doubling=0.3)
        for most in range(1, 9)
        for points in (0, 3)
    ]
    texts = [text_of(table) for table in tables]

    assert_imports(tmp_path, [(t.log, text) for t, text in zip(tables, texts, strict=True)])
    assert "; Decisions after which a game is drawn: 1.\n" in texts[0]
    assert "with no winner and no points: 1.\n; The match is drawn.\n" in texts[0]
    assert "; Won by ann, who led after the last game allowed.\n" in texts[-1]
    assert "forfeit" not in "".join(texts)


def test_a_match_with_no_game_is_refused():
    table = Table("backgammon", present=(0,))
    table.match.no_show([1])
    table.commit()

    with pytest.raises(InputError, match="no game"):
        next(write_mat(table.log))


def test_awkward_names_are_made_safe_and_stay_different(tmp_path):
    written = {
        ("gnubg:0", "Zoë,1500"): ("gnubg_0", "Zoe_1500"),
        ("; Game 2\n", '"] 7 point match'): ("__Game_2_", "___7_point_match"),
        ("a" * 40, "a" * 39): ("a" * 29 + "_0", "a" * 29 + "_1"),
        ("棋", "\u0301"): ("__0", "__1"),
    }
    tables = [play(table_for(0, lineup=Lineup(n, n[0])), doubling=0.5) for n in written]

    assert {names: safe_names(names) for names in written} == written
    assert_imports(tmp_path, [(table.log, text_of(table)) for table in tables])
