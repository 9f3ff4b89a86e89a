"""`match` from a book, at time odds, and with a verdict in points."""

import re

import pytest

from barpoint.v1.game_pb2 import Position
from barpoint_referee.match import wire
from barpoint_referee.rules.variants import make_variant
from barpoint_server.cli import running
from tests.referee.tournament.paper import plan_of
from tests.support import cup

BOOK = ["13 6:2 | 8 5:2", "9 4 | 7 3", "bar 2 | 12 11"]
TELLING_BOT = """
def choose(prompt):
    return 0, f"{prompt.clock.move_ms} {prompt.you.bank_ms > 0} {prompt.opponent.bank_ms > 0}"
"""


def opening_of(match):
    position = wire.position_from(Position(**match["opening"]))
    return make_variant("backgammon").notation.write(position)


def test_a_book_is_played_in_order_from_both_seats_and_is_in_the_log(shell):
    shell.write("book.txt", "\n".join(BOOK))
    command = "match", "backgammon", "greedy", "expert:1", "--openings", "book.txt", "--paired"
    command += "--name", "Cup", "--matches", 8, "--luck"

    assert "8 matches from a book of 3 positions" in shell.run(*command).stdout

    matches = cup.logged_matches(shell)
    assert list(map(opening_of, matches)) == [BOOK[pair % 3] for pair in range(4) for _ in "ab"]
    firsts = [e["game_started"]["first_seat"] for e in shell.events() if "game_started" in e]
    movers = [match["bots"][seat] for match, seat in zip(matches, firsts, strict=True)]
    assert all(one != other for one, other in zip(movers[::2], movers[1::2], strict=True))
    shell.run("verify")
    assert "from a book's position" in shell.run("replay", "last").stdout
    refusal = shell.run("export", "last", "--format", "mat", status=2)
    assert "mat holds only games from the usual start" in refusal.stderr

    shell.write("book.txt", "\n".join(BOOK[::-1]))
    assert "its openings differ" in shell.run(*command, status=2).stderr


def test_a_bad_line_of_a_book_stops_the_run_before_anything_is_stored(shell):
    shell.write("book.txt", f"{BOOK[0]}\n- | 6")
    command = "match", "backgammon", "greedy", "random", "--openings", "book.txt"
    assert "book.txt, line 2: the game is over" in shell.run(*command, status=2).stderr
    assert not (shell.folder / "barpoint.db").exists()


def test_a_book_that_is_too_short_for_a_game_without_dice_is_warned_of(shell):
    shell.write("book.txt", "C1 D1 C2 D2 | C5 D5 C6 D6")
    command = "match", "grasshopper", "random", "random", "--openings", "book.txt", "--paired"
    done = shell.run(*command, "--matches", 4)
    assert "The book has only 1 position. " in done.stderr
    assert "have repeated games, and this is less sure than it says" in done.stdout
    assert not any(event.get("acted", {}).get("by_referee") for event in shell.events())


def test_each_bot_keeps_its_own_clock_in_either_seat(shell):
    shell.write("bot.py", TELLING_BOT)
    command = "match", "grasshopper", "a=bot.py", "b=bot.py", "--matches", 2, "--name", "Cup"
    command += "--max-decisions", 2, "--clock", "move=70s", "--cores", 1

    done = shell.run(*command, "--clock-for", "B = bank=2m")

    assert "b: its own clock is bank=2m" in done.stdout
    assert done.stdout.endswith("They played at time odds: a had move=70s and b had bank=2m.\n")
    bots = {match["id"]: match["bots"] for match in cup.logged_matches(shell)}
    actions = [(bots[e["match_id"]], e["acted"]) for e in shell.events() if "acted" in e]
    told = {(seated[acted["seat"]], acted["comment"]) for seated, acted in actions}
    assert told == {("a", "70000 False True"), ("b", "0 True False")}
    shell.run("verify")
    refusal = shell.run(*command, "--clock-for", "move=1s", status=2)
    assert "cannot read 'move=1s': write NAME=CLOCK" in refusal.stderr


def test_the_last_sentence_speaks_of_points_without_an_sprt(shell):
    shell.write("book.txt", "6 5 | in:14 24")
    command = "match", "acey-deucey", "greedy", "random", "--openings", "book.txt"
    done = shell.run(*command, "--matches", 10, "--seed", 1, "--metric", "points")
    last = done.stdout.splitlines()[-1]
    assert re.search(r"wins more points: greedy may be from [\d.]+ points a game behind", last)
    assert "Elo" not in last


@pytest.mark.parametrize(
    ("bounds", "metric", "warning"),
    [("0,0.05", "wins", "in Elo, and"), ("0,5", "points", "not in Elo"), ("0,5", "wins", "")],
)
def test_bounds_that_seem_to_be_in_the_other_unit_are_warned_of(capsys, bounds, metric, warning):
    running._warn_of_slips(plan_of("ab", sprt=bounds, metric=metric))
    said = capsys.readouterr().err
    assert (warning in said, bool(said)) == (True, bool(warning))
