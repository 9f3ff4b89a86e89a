"""The trainer has rules and a network of its own, in Rust. They must be the real ones."""

import json
import random
import shutil
import subprocess
from itertools import product

import numpy as np
import pytest

from barpoint_client.expert.network import Network, network_for, option_cells
from barpoint_referee.rules.game import ROLLS, Phase, Stakes
from barpoint_referee.rules.variants import make_variant
from tests.support.commands import ROOT
from tests.support.effort import EFFORT

SETTINGS = [
    ("backgammon", {"cube": "off"}),
    ("acey-deucey", {}),
    ("acey-deucey", {"bear_off": "standard"}),
    ("acey-deucey", {"bonus": "always"}),
    ("grasshopper", {}),
    ("grasshopper", {"checkers": "4"}),
    ("grasshopper", {"crown_reach": "within-six"}),
]
NAMES = list(dict(SETTINGS))
# What a few random games seldom reach. Each is tried with every roll.
RARE_POSITIONS = {
    "backgammon": [
        "24 | 12:2 6:13",  # with 6-5 either die can be played, but not both
        "2 | bar 6:14",  # a backgammon
        "2 | 19 6:14",
        "2 | 18 6:14",  # a gammon
        "2 | 19 6:13",  # a single game
        "bar:2 13 | 6:2 5:2 4:2 1",
    ],
    "acey-deucey": ["24 | 12:2 6:13", "24 | 4:2", "5 2 | in:3 bar 22", "in bar 3 | 2:2 1"],
    "grasshopper": [
        "C2 D2 | in:4",
        "C2 D3 | in:4",
        "D1 D4 | in:4",
        "D1 | in:4",
        "D1:2 scored | in:2",
    ],
}
WEIGHTS = ROOT / "clients/python/barpoint_client/expert/weights"


@pytest.fixture(scope="module")
def train():
    if not shutil.which("cargo"):
        pytest.skip("the trainer needs cargo, which is not installed")
    build = ["cargo", "build", "--release", "--quiet"]
    built = subprocess.run(
        build, cwd=ROOT / "training", capture_output=True, text=True, check=False
    )
    if "requires rustc" in built.stderr:
        pytest.skip(f"the trainer needs a newer Rust: {built.stderr}")
    assert built.returncode == 0, built.stderr

    def run(*words, lines=()):
        command = [ROOT / "training/target/release/train", *map(str, words)]
        text = "".join(" ".join(map(str, line)) + "\n" for line in lines)
        return subprocess.run(command, input=text, capture_output=True, text=True, check=True)

    return run


def cells_of(variant, game):
    flags = game.phase is Phase.NAME_DOUBLE, *option_cells(variant)
    return [*game.position.you, *game.position.opponent, *map(int, flags)]


def afters(variant, game):
    actions = variant.actions(game)
    games = [variant.after_action(game, actions, index) for index in range(len(actions))]
    if game.phase is Phase.NAME_DOUBLE:  # which the trainer takes together with its play
        return [after for named in games for after in afters(variant, named)]
    return games or [variant.after_pass(game)]


def start_of(variant):
    return variant.start(0, (2, 1), Stakes())


def random_turns(variant, games):
    chance = random.Random(1)
    for _ in range(games):
        game = start_of(variant)
        while not game.result:
            if game.phase is Phase.ROLL:
                game = variant.after_roll(game, (chance.randint(1, 6), chance.randint(1, 6)))
            yield game, (following := afters(variant, game))
            game = chance.choice(following)


def rare_turns(variant):
    rolls = [dice for dice, _ in ROLLS] if variant.has_dice else [None]
    for text, dice in product(RARE_POSITIONS[variant.name], rolls):
        game = variant.read_game(text, dice)
        yield game, afters(variant, game)


def as_the_trainer_writes(variant, game, after):
    if after.result:
        return ["over", [after.result.points]]
    return ["again" if after.seat == game.seat else "turn", cells_of(variant, after)]


@pytest.mark.parametrize("name", NAMES)
def test_its_games_start_as_the_referees_do_under_every_option(train, name):
    options = make_variant(name, {}).options
    choices = product(*(option.values for option in options.values()))
    variants = [make_variant(name, dict(zip(options, values, strict=True))) for values in choices]

    printed = train("starts", name, 2000).stdout.splitlines()

    assert set(printed) == {str(cells_of(variant, start_of(variant))) for variant in variants}


@pytest.mark.parametrize(("name", "rules"), SETTINGS)
def test_its_turns_lead_where_the_referees_do(train, name, rules):
    variant = make_variant(name, rules)
    games = EFFORT * (2 if name == "acey-deucey" else 8)
    turns = [*rare_turns(variant), *random_turns(variant, games)]
    lines = [[*cells_of(variant, game), *(game.dice or (6, 5))] for game, _ in turns]

    printed = train("nexts", name, lines=lines).stdout.splitlines()

    for (game, following), line in zip(turns, printed, strict=True):
        wanted = [as_the_trainer_writes(variant, game, after) for after in following]
        assert sorted(json.loads(line)) == sorted(wanted), game


@pytest.mark.parametrize(("name", "rules"), dict(SETTINGS).items())
def test_numpy_runs_the_network_that_it_trained(train, name, rules):
    variant = make_variant(name, rules)
    cells = [cells_of(variant, game) for game, _ in random_turns(variant, 1)]

    printed = train("chances", name, WEIGHTS / f"{name}.f32", lines=cells).stdout.splitlines()

    ours = network_for(variant).chances(np.array(cells, np.int8).T)
    assert ours == pytest.approx(np.array(list(map(json.loads, printed))), abs=1e-4)


def test_a_short_training_heads_for_the_shipped_values(train, tmp_path):
    # Beating `random` would show nothing: a network that has learnt nothing does that too.
    variant = make_variant("backgammon", {"cube": "off"})
    cells = np.array([cells_of(variant, game) for game, _ in random_turns(variant, 20)], np.int8)

    train("weights", "backgammon", 4000, 1, tmp_path / "weights")

    networks = Network((tmp_path / "weights").read_bytes(), most_points=3), network_for(variant)
    points = [network.chances(cells.T) @ np.arange(-3, 4) for network in networks]
    assert np.corrcoef(points)[0, 1] > 0.6


def test_a_seed_gives_the_same_weights(train, tmp_path):
    runs = [(10, 1), (10, 1), (10, 2), (20, 1)]
    for number, (games, seed) in enumerate(runs):
        train("weights", "backgammon", games, seed, tmp_path / str(number))
    one, again, *others = ((tmp_path / str(number)).read_bytes() for number in range(len(runs)))

    assert one == again
    assert one not in others
    assert len(one) == (WEIGHTS / "backgammon.f32").stat().st_size
