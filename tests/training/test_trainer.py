"""The trainer has rules and a network of its own, in Rust. They must be the real ones."""

import json
import random
import shutil
import subprocess

import numpy as np
import pytest

from barpoint_client.expert.network import network_for, option_cells
from barpoint_referee.rules.game import Phase, Stakes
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
WEIGHTS = ROOT / "clients/python/barpoint_client/expert/weights"


@pytest.fixture(scope="module")
def train():
    if not shutil.which("cargo"):
        pytest.skip("the trainer needs cargo, which is not installed")
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT / "training", check=True)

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


def random_turns(variant, games):
    chance = random.Random(1)
    for _ in range(games):
        game = variant.start(0, (2, 1), Stakes())
        while not game.result:
            if game.phase is Phase.ROLL:
                game = variant.after_roll(game, (chance.randint(1, 6), chance.randint(1, 6)))
            yield game, (following := afters(variant, game))
            game = chance.choice(following)


def as_the_trainer_writes(variant, game, after):
    if after.result:
        return ["over", [after.result.points]]
    return ["again" if after.seat == game.seat else "turn", cells_of(variant, after)]


@pytest.mark.parametrize(("name", "rules"), SETTINGS)
def test_its_turns_lead_where_the_referees_do(train, name, rules):
    variant = make_variant(name, rules)
    turns = list(random_turns(variant, EFFORT * (2 if name == "acey-deucey" else 8)))
    lines = [[*cells_of(variant, game), *(game.dice or (6, 5))] for game, _ in turns]

    printed = train("nexts", name, lines=lines).stdout.splitlines()

    for (game, following), line in zip(turns, printed, strict=True):
        wanted = [as_the_trainer_writes(variant, game, after) for after in following]
        assert sorted(json.loads(line)) == sorted(wanted), game


@pytest.mark.parametrize(("name", "rules"), SETTINGS[::3])
def test_numpy_runs_the_network_that_it_trained(train, name, rules):
    variant = make_variant(name, rules)
    cells = [cells_of(variant, game) for game, _ in random_turns(variant, 1)]

    printed = train("chances", name, WEIGHTS / f"{name}.f32", lines=cells).stdout.splitlines()

    ours = network_for(variant).chances(np.array(cells, np.int8).T)
    assert ours == pytest.approx(np.array(list(map(json.loads, printed))), abs=1e-4)


def test_a_seed_gives_the_same_weights(train, tmp_path):
    runs = [(10, 1), (10, 1), (10, 2), (20, 1)]
    for number, (games, seed) in enumerate(runs):
        train("weights", "backgammon", games, seed, tmp_path / str(number))
    one, again, *others = ((tmp_path / str(number)).read_bytes() for number in range(len(runs)))

    assert one == again
    assert one not in others
    assert len(one) == (WEIGHTS / "backgammon.f32").stat().st_size
