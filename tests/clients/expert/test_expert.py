"""`expert` and its levels, playing in this process. Their strength is measured by `make bench`."""

import subprocess
import sys
from functools import partial

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client import InputError
from barpoint_client.builtin import expert, random_bot
from barpoint_client.expert import bot
from barpoint_client.expert.payoffs import payoffs_for
from barpoint_client.specs import read_bot
from barpoint_referee.match.prompts import game_prompt
from barpoint_referee.rules.game import Crawford, Cube, Game, Phase, Stakes
from barpoint_referee.rules.variants import VARIANTS, make_variant
from tests.support.commands import ROOT
from tests.support.in_process import play, terms_of

START = "24:2 13:5 8:3 6:5 | 24:2 13:5 8:3 6:5"
MONEY = Stakes(cube=Cube())


def answer(name, text, phase=Phase.MOVE, dice=None, stakes=None, level=None, seed=0, **rules):
    variant = make_variant(name, rules)
    stakes = stakes or variant.next_stakes(Stakes(), (0, 0))
    game = Game(variant.read_position(text), 0, phase, stakes, dice)
    actions = variant.actions(game)
    prompt = game_prompt(variant, game, actions, play_pb2.DETAIL_NONE)
    prompt.bot_seed = seed
    choice = bot.choose(prompt, level)
    return actions.text(choice.action), choice


def cube_action(text, stakes=MONEY):
    """That of the first side, and the other's answer to a double."""
    mirrored = stakes._replace(score=stakes.score[::-1])
    other = " | ".join(reversed(text.split(" | ")))
    offer = answer("backgammon", text, Phase.OFFER_CUBE, stakes=stakes)[0]
    return offer, answer("backgammon", other, Phase.ANSWER_CUBE, stakes=mirrored)[0]


@pytest.mark.parametrize(
    ("variant", "terms"),
    [
        ("backgammon", {"points": 3}),
        ("backgammon", {"cube": "off"}),
        ("acey-deucey", {"points": 2}),
        ("acey-deucey", {"bear_off": "standard", "bonus": "always"}),
        ("grasshopper", {"points": 2, "random_opening": 2}),
        ("grasshopper", {"checkers": "8", "crown_reach": "within-six"}),
    ],
)
def test_it_beats_random_and_gives_its_values(variant, terms):
    log = play(terms_of(variant, **terms), (partial(bot.choose, level=5), random_bot.choose), 1)

    assert log[-1].match_ended.result == game_pb2.RESULT_WIN_SEAT_0
    own = [e.acted for e in log if e.acted.kind and not (e.acted.seat or e.acted.by_referee)]
    assert all(acted.HasField("value") and acted.HasField("win_chance") for acted in own)
    assert {acted.HasField("match_chance") for acted in own} == {"points" in terms}
    assert own[-1].win_chance > 0.9


@pytest.mark.parametrize(
    ("dice", "best"), [((3, 1), "8/5 6/5"), ((6, 1), "13/7 8/7"), ((4, 2), "8/4 6/4")]
)
def test_it_plays_the_known_openings(dice, best):
    assert answer("backgammon", START, dice=dice)[0] == best


@pytest.mark.parametrize(
    ("position", "wanted"),
    [
        (START, ("roll", "take")),
        ("5 2 | 1", ("double", "take")),  # the last roll wins 19 times in 36
        ("5 3 | 1", ("roll", "take")),  # 14 times
        ("3 1 | 1", ("double", "drop")),  # 34 times
        ("6:3 5:3 4:3 3:2 2:2 1:2 | bar:5 13:4 8:3 6:3", ("roll", "drop")),  # too good
    ],
)
def test_its_cube_actions_for_money(position, wanted):
    assert cube_action(position) == wanted


def test_the_value_of_a_last_roll_is_exact():
    _, choice = answer("backgammon", "5 2 | 1", Phase.OFFER_CUBE)
    assert choice.value == pytest.approx(2 * (19 - 17) / 36, abs=0.02)
    assert choice.win_chance == pytest.approx(19 / 36, abs=0.01)


def test_the_score_changes_its_cube_actions():
    def at(ours, theirs, crawford=Crawford.NOT_YET):
        return Stakes(7, (ours, theirs), crawford, Cube())

    assert cube_action(START, at(2, 6, Crawford.PLAYED)) == ("double", "take")
    # Its 10 rolls in 36 are enough for money, and not when a drop still leaves it 3 in 10.
    assert cube_action("2:2 | 1") == ("double", "take")
    assert cube_action("2:2 | 1", at(5, 5)) == ("double", "drop")


def test_it_saves_a_gammon_only_where_that_counts():
    def value(stakes):
        return answer("backgammon", "7 6:5 5:5 4:4 | 1", dice=(6, 1), stakes=stakes)

    assert "off" in value(MONEY)[0]
    assert value(MONEY)[1].value == pytest.approx(-1, abs=0.02)
    assert value(Stakes(7, (0, 6), Crawford.THIS_GAME, Cube()))[1].match_chance < 0.01


@pytest.mark.parametrize(("needs", "usual"), [((1, 2), 0.68), ((2, 4), 0.67), ((3, 7), 0.76)])
def test_its_own_table_of_match_chances_is_near_the_usual_one(needs, usual):
    before = Stakes(9, (8 - needs[0], 9 - needs[1]))
    chance = payoffs_for(make_variant("backgammon"), before, 0).match_chance(1)
    assert chance == pytest.approx(usual, abs=0.02)


@pytest.mark.parametrize("score", [(0, 0), (999, 0), (0, 999), (990, 976)])
def test_it_plays_on_at_any_score_of_the_longest_match(score):
    stakes = Stakes(1000, score, Crawford.PLAYED if 999 in score else Crawford.NOT_YET, Cube())
    assert answer("backgammon", START, dice=(3, 1), stakes=stakes)[0] == "8/5 6/5"


def test_it_names_the_double_that_the_rules_make_best():
    def named(**rules):
        return answer("acey-deucey", "2:4 | 1", Phase.NAME_DOUBLE, **rules)

    assert named()[0] == "2-2"
    assert named()[1].value == 1
    assert (
        answer("acey-deucey", "4 3 2 1 | 1", Phase.NAME_DOUBLE, bear_off="standard")[1].value == 1
    )


def test_it_wins_at_once_in_grasshopper_and_sees_that_coming():
    assert answer("grasshopper", "in:9 A1 D2:2 scored | in:13 A2")[0] == "D2/off"
    assert answer("grasshopper", "in:10 D1:2 D2:2 | in:13 A2")[1].value == 1


def test_a_level_is_repeatable_and_the_lower_ones_stray_more():
    def choices(level):
        return [answer("backgammon", START, dice=(3, 1), level=level, seed=s)[0] for s in range(30)]

    assert choices(1) == choices(1)
    assert choices(1).count("8/5 6/5") < choices(3).count("8/5 6/5") < choices(5).count("8/5 6/5")


@pytest.mark.parametrize(
    ("text", "name", "spec"),
    [("Expert", "expert", "expert"), ("expert: 3", "expert:3", "expert:3")],
)
def test_its_specs(text, name, spec):
    assert (read_bot(text).name, read_bot(text).text) == (name, spec)


@pytest.mark.parametrize("level", ["0", "6", "", "best"])
def test_an_unknown_level_is_refused(level):
    with pytest.raises(InputError, match="from 1 to 5"):
        read_bot(f"expert:{level}")


def test_its_weights_are_small_and_cover_the_variants():
    files = list((ROOT / "clients/python/barpoint_client/expert/weights").iterdir())
    assert {file.stem for file in files} == set(expert.VARIANTS) == set(bot.NOISE) <= set(VARIANTS)
    assert sum(file.stat().st_size for file in files) < 3e6


def test_only_a_process_that_plays_it_loads_numpy():
    code = """
import sys
from barpoint_client.specs import read_bot
import barpoint_server.runs.batch_referee
for text in ("search", "expert"):
    spec = read_bot(text)
    print("numpy" in sys.modules)
    spec.load()
print("numpy" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert printed.stdout.split() == ["False", "False", "True"], printed.stderr
