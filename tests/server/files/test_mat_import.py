"""Reading `.mat` files: other programs', and our own."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from barpoint.v1 import game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match import wire
from barpoint_referee.match.replay import replay
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.text.decisions import decision_rows
from barpoint_server.files.jsonl import write_log
from barpoint_server.files.logs import LARGEST_MAT_BYTES, logs_in
from barpoint_server.files.mat import write_mat
from barpoint_server.files.mat_import import MatError
from barpoint_server.files.scenes import write_text
from tests.server.files.test_mat import ENDINGS, MOMENTS, SCORE, play, score_of, table_for, text_of
from tests.support.gnubg import find_gnubg, run_gnubg
from tests.support.mat_samples import GALAXY, GNUBG, STUDIO, XG, changed


@pytest.fixture
def read(tmp_path):
    """The one log in a text or in bytes. It must replay."""

    def read(content):
        path = tmp_path / "match"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        (log,) = logs_in(str(path))
        assert replay(log, allow_imported=True).ended
        return log

    return read


def story(log):
    return [line[6:] for line in list(write_text(log))[1:]]


def plays_in(log):
    """Each move of checkers, with its seat and the position after it."""
    moves = (e.acted for e in log if e.acted.kind == game_pb2.PROMPT_KIND_MOVE)
    return [(move.seat, move.position) for move in moves if move.action != "resign"]


def test_the_sample_reads_as_it_is_written(read):
    assert [line for line in story(read(GNUBG)) if not line.endswith(": roll")] == [
        "Zoë v Bob: backgammon, to 3 points, imported, with no proof of its dice and no clocks",
        "game 1: Zoë wins the roll for first move (3-1)",
        *("Zoë rolls 3-1", "Zoë: 8/5 6/5", "Bob rolls 6-2", "Bob: 24/18 13/11"),
        *("Zoë rolls 6-6", "Zoë: 24/18 24/18 13/7* 13/7"),
        *("Bob rolls 6-6", "Bob has no legal move, and is passed"),
        *("Zoë: double", "Bob: take, and owns the cube at 2"),
        *("Zoë rolls 5-4", "Zoë: 18/13 13/9", "Bob rolls 4-3", "Bob: bar/21 24/21"),
        "Zoë wins the game and 2 points: Bob resigns",
        "game 2, the Crawford game: Bob wins the roll for first move (3-5)",
        *("Bob rolls 3-5", "Bob: 8/3 6/3", "Zoë rolls 2-1"),
        "Bob wins the game and 1 point: Zoë resigns",
        "game 3: Zoë wins the roll for first move (4-2)",
        *("Zoë rolls 4-2", "Zoë: 8/4 6/4", "Bob: double", "Zoë: drop"),
        "Bob wins the game and 1 point",
        "game 4: Zoë wins the roll for first move (6-1)",
        *("Zoë rolls 6-1", "Zoë: 13/7 8/7"),
        "Zoë wins the game and 1 point: Bob resigns",
        "Zoë wins the match 3-2",
    ]


SAME = {
    "XG": XG,
    "Galaxy": GALAXY,
    "Studio": STUDIO,
    "a BOM": GNUBG.encode("utf-8-sig"),
    "UTF-16": GNUBG.encode("utf-16"),
    "Windows-1252": GNUBG.encode("cp1252"),
    "CRLF": GNUBG.replace("\n", "\r\n"),
    "CR": GNUBG.replace("\n", "\r"),
    "empty lines": "\n \n" + GNUBG.replace("\n", "\n\n  \n"),
    "lines of comment": GNUBG.replace("\n", "\n; Game 9, 31: Wins 2\n # 1 point match\n"),
    "comments after rows": GNUBG.replace("\n", "  ; 11: Takes\n"),
    "Ctrl-Z at the end": GNUBG + "\x1a",
    "a title": "The club's final\n" + GNUBG,
    "tabs": re.sub(" {8,}", "\t\t\t", GNUBG),
    "the usual start, set up": changed("  1)", "; Set Pos=-b----E-C---eE---c-e----B-/0\n  1)"),
    "Resigns": changed("  2) 21:   ", "  2) 21:\n  3)  Resigns"),
    "an unused die": changed("13/7 8/7", "13/7 8/7 0/0"),
    "a heading after the end": GNUBG + " Game 5\n Zoë : 3    Bob : 2\n",
}


@pytest.mark.parametrize("form", SAME)
def test_every_dialect_and_way_of_saving_gives_the_same_log(read, form):
    assert read(SAME[form]) == read(GNUBG)


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_letter_case_changes_only_the_names(read, case):
    log, usual = read(case(XG)), read(XG)

    assert log[0].match_started.bots == [case("Zoë"), case("Bob")]
    assert log[1:] == usual[1:]


def test_another_play_result_length_or_player_gives_another_id(read):
    texts = [
        GNUBG,
        changed("13/7 8/7", "13/7 7/6"),
        GNUBG.removesuffix("1 point\n") + "2 points",
        changed("3 point", "5 point"),
        GNUBG.replace("Bob", "Rob"),
    ]

    assert len({read(text)[0].match_id for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("old", "new", "game", "line", "fault"),
    [
        ("8/5 6/5", "8/5 6/4", 1, 7, "illegal play by Zoë: 8/5 6/4 cannot be played with 3-1"),
        ("25/21 24/21", "13/9 24/21", 1, 10, "another checker while one is on the bar"),
        ("8/3 6/3", "8/3", 2, 15, "illegal play by Bob: 8/3 leaves a die unused"),
        ("8/3 6/3", "Illegal play", 2, 15, "cannot read the play 'Illegal play'"),
        ("8/3 6/3", "8/3 " * 100, 2, 15, "over 256 bytes"),
        ("24/18 13/11", "", 1, 7, "Bob does not move, but can play 6-2"),
        ("  66:\n", "  66: 25/19\n", 1, 8, "Bob has no legal play of 6-6"),
        ("62: 24/18 13/11", "", 1, 8, "it is for Bob to roll or double"),
        ("62:", "72:", 1, 7, "there is no roll 7-2"),
        ("31: 8/5 6/5", "33: 8/5(4)", 1, 7, "cannot open with a double"),
        ("53: 8/3 6/3", "Doubles => 2", 2, 15, "must open with a roll"),
        ("Takes", "", 1, 10, "it is for Bob to take or drop"),
        ("Doubles => 2  ", "Takes         ", 1, 9, "it is for Zoë to roll or double"),
        ("=> 2", "=> 4", 1, 9, "Zoë doubles to 4, with a cube of 1"),
        ("Wins 2 points", "Doubles => 4", 1, 11, "opponent owns the cube"),
        ("21:  ", "Doubles", 2, 16, "this is the Crawford game"),
        ("8/7\n", "8/7    Doubles\n", 4, 25, "already wins the match"),
        ("Wins 2 points", "Wins 5 points", 1, 11, "worth 2 or 3 or 4 or 6, and not 5"),
        ("Wins 2 points", "Wins 2 points\n Wins 2 points", 1, 12, "goes on after its result"),
        ("Wins 2 points", "Wins 2 points\n 21: 6/3", 1, 12, "goes on after its result"),
        ("Wins 2 points", "Wins 2 points     Losses 4 points", 1, 11, "not give the same result"),
        ("Wins 2 points", "Wins 2 points\n Losses 2 points", 1, 12, "not give the same result"),
        ("Wins 2 points", "Wins 999999 points", 1, 11, "and not 999999"),
        ("Wins 2 points", "Resigns", 1, 11, "a resignation needs its worth"),
        ("Drops" + " " * 23 + "Wins 1", "Drops   Wins 2", 3, 21, "the game is worth 1, and not 2"),
        ("Drops" + " " * 23, "Drops\n", 3, 22, "Zoë lost this game"),
        ("Drops" + " " * 23, "Drops   21: 6/3\n", 3, 21, "the game is over"),
        ("Bob : 1", "Bob : 2", 3, 19, "the score is 2-2, but the games before it give 2-1"),
        ("Bob : 1", "Eve : 1", 3, 19, "'Eve' is in the column of 'Bob'"),
        ("3 point", "2 point", 2, 14, "the match is already over, at 2-0"),
    ],
)
def test_what_the_rules_forbid_is_named_with_its_game_and_line(read, old, new, game, line, fault):
    with pytest.raises(MatError, match=f"match, game {game}, line {line}: .*{fault}") as caught:
        read(changed(old, new))

    assert (caught.value.game, caught.value.line) == (game, line)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Takes", "Beavers => 4", "game 1, line 9: Barpoint's rules have no beavers"),
        ("  1)    ", "; Set Pos=-a-B--E-/0\n  1)    ", "game 2, line 15: it sets up a position"),
        ('EventDate "2026.01.02"', 'Variation "NackGammon"', "line 1: .*'NackGammon', and only"),
        ("Takes", "Tkaes", "game 1, line 9: cannot read 'Tkaes'"),
        ("Bob : 1", "Bob", "game 3, line 19: 'Zoë : 2 Bob' is not two names and scores"),
        (" 3 point match", "", "line 5: a line such as `7 point match` must come"),
        (" Game 1", "", "line 7: a row comes before any heading"),
        ("3 point", "1001 point", "line 3: a match is to at most 1,000 points"),
        (GNUBG, re.sub("(?m)^ +", "", GNUBG), "game 1, line 11: the file has lost its indentation"),
        (GNUBG, "(;FF[4]GM[6])", "line 1: not JSON .* Nor is it a .mat file"),
        (GNUBG, "3 point match", "line 1: the match has no game"),
        (GNUBG, '; [Site "x"]', "has no match"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_read_or_held_is_refused_as_bad_input(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(changed(old, new))


def test_a_file_is_read_up_to_the_limit_and_jsonl_has_none(read):
    padding = b"\n" + b" " * 999
    largest = (GNUBG.encode() + padding * 1100)[:LARGEST_MAT_BYTES]
    log = read(largest)
    jsonl = (padding * 40 + b"\n").join(line.encode() for line in write_log(log))

    assert len(jsonl) > LARGEST_MAT_BYTES
    assert read(jsonl) == log
    with pytest.raises(InputError, match="is over the limit of 1,024 KiB"):
        read(largest + b" ")


def test_a_file_may_stop_after_any_line(read):
    lines, whole = GNUBG.splitlines(), plays_in(read(GNUBG))
    counts = []
    for length in range(6, len(lines)):
        log = read("\n".join(lines[:length]))
        counts.append(len(plays_in(log)))
        assert plays_in(log) == whole[: counts[-1]]
        assert story(log)[-1].endswith("with the match unfinished")

    assert set(counts) == {0, 2, 3, 5, 6, 7, 8}


def test_a_game_may_be_resigned_before_its_first_roll(read):
    log = read(changed("53: 8/3 6/3\n  2) 21:", "\n  2) Losses 1 point"))

    assert "game 2, the Crawford game: nobody rolls" in story(log)
    assert log[-1].match_ended.score == [3, 2]
    assert {(row["game"], row["crawford"]) for row in decision_rows(log)} == {
        (1, "not_yet"),
        (3, "played"),
        (4, "played"),
    }


def test_a_money_session_is_one_log_that_its_leader_wins(read):
    log = read(changed("3 point", "0 point"))

    assert "backgammon, a money session," in story(log)[0]
    assert story(log)[-1] == "Zoë wins the match 3-2"
    assert not any(event.game_started.crawford for event in log)


def test_a_gammon_may_be_capped_or_fall_under_the_jacoby_rule(read):
    tables = (play(table_for(seed), doubling=0) for seed in range(20))
    gammon = text_of(next(table for table in tables if max(table.match.score) == 2))
    single = changed("Wins 2 points", "Wins 1 point", gammon)
    untagged = changed('; [Jacoby "Off"]', "", single)

    assert max(score_of(read(untagged))) == 1
    assert max(score_of(read(changed("0 point", "1 point", single)))) == 2
    for wrong in (single, changed("0 point", "3 point", untagged)):
        with pytest.raises(MatError, match="the game is worth 2, and not 1"):
            read(wrong)
    assert max(score_of(read(changed('"Off"', '"On"', single)))) == 1
    with pytest.raises(MatError, match="the game is worth 1, and not 2"):
        read(changed('"Off"', '"On"', gammon))


@pytest.mark.parametrize(
    ("written", "names"),
    [
        (("gnubg", "GnuBG"), ["gnubg (1)", "GnuBG (2)"]),
        (("", ""), ["Player 1", "Player 2"]),
        (("a" * 5000, "b c"), ["a" * 40, "b c"]),
        (("a" * 50, "a" * 60), ["a" * 36 + " (1)", "a" * 36 + " (2)"]),
        (("gnubg:0", "gnubg:2"), ["gnubg:0", "gnubg:2"]),
        (("#1fan", "Wins; 31:"), ["#1fan", "Wins; 31:"]),
    ],
)
def test_any_two_names_become_two_that_a_log_can_hold(read, written, names):
    text = GNUBG.replace("Zoë", written[0]).replace("Bob", written[1])

    assert read(text)[0].match_started.bots == names


def test_joined_files_are_read_as_their_matches_and_a_fault_in_one_spares_the_rest(tmp_path):
    path, faults = tmp_path / "club.txt", []
    texts = GNUBG, changed("8/5 6/5", "8/3"), XG.replace("Bob", "Eve")
    path.write_bytes(b"".join(text.encode("utf-8-sig") for text in texts))

    logs = list(logs_in(str(path), faults.append))

    assert [log[0].match_started.bots[1] for log in logs] == ["Bob", "Eve"]
    assert [(fault.game, fault.line) for fault in faults] == [(1, GNUBG.count("\n") + 7)]


def test_our_export_read_again_has_the_same_plays_cubes_and_score(read):
    tables = [
        *(play(table_for(seed, points=5), doubling=0.05) for seed in range(2)),
        play(table_for(0, make_variant("backgammon", {"cube": "off"}), points=2)),
        play(table_for(0, random_opening=6)),
        *(play(table_for(1, points=3, max_decisions=most), doubling=0.3) for most in range(1, 6)),
    ]
    for seed, moment in enumerate(MOMENTS):
        for end in (ENDINGS["forfeit (resigned)"], ENDINGS["Unfinished"]):
            tables.append(play(table_for(seed, points=25), until=moment))
            end(tables[-1])

    for table in tables:
        log = read(text_of(table))
        assert plays_in(log) == plays_in(table.log)
        assert [e.acted.cube for e in log if e.acted.cube] == [
            acted.cube for acted in table.events("acted") if acted.cube
        ]
        assert log[0].match_started.rules == table.log[0].match_started.rules
        assert tuple(log[-1].match_ended.score) == table.match.score
        assert plays_in(read("\n".join(write_mat(log)))) == plays_in(log)


def self_play(folder, seed):
    """Five matches that gnubg plays and exports, each with the score that it shows."""
    commands = ["set confirm new off", "set display off", "set threads 1", f"set seed {seed}"]
    for player in (0, 1):
        commands += [f"set player {player} gnubg", f"set player {player} name gnu{player}"]
        for decision in ("chequerplay", "cubedecision"):
            commands.append(f"set player {player} {decision} evaluation plies 0")
    paths = [folder / f"{seed}-{points}.mat" for points in range(1, 6)]
    for points, path in enumerate(paths, start=1):
        commands += [f"new match {points}", f'export match mat "{path}"', "show jacoby"]
    *said, _ = run_gnubg(commands).split("New money sessions are played")
    scores = (SCORE.findall(each)[-1] for each in said)
    return [(path, [int(a), int(b)]) for path, (_, a, _, b) in zip(paths, scores, strict=True)]


def test_fifty_matches_of_gnubg_against_itself_are_legal_and_have_its_scores(tmp_path):
    find_gnubg()
    with ThreadPoolExecutor(10) as pool:  # at once, since gnubg sleeps after a game
        batches = list(pool.map(lambda seed: self_play(tmp_path, seed), range(1, 11)))
    logs = []
    for path, score in (match for batch in batches for match in batch):
        (log,), text = logs_in(str(path)), path.read_text()
        ends = [event.game_ended for event in log if event.HasField("game_ended")]
        assert log[-1].match_ended.score == score, text
        assert wire.winner_of(log[-1].match_ended.result) == score.index(max(score))
        assert [str(end.points) for end in ends] == re.findall(r"Wins (\d+)", text)
        assert len(plays_in(log)) == len(re.findall(r"\d\d: \d+/", text))
        logs.append(log)

    assert len({log[0].match_id for log in logs}) == 50
    endings = {event.game_ended.ending for log in logs for event in log}
    assert endings >= {game_pb2.ENDING_NORMAL, game_pb2.ENDING_RESIGNED}
