"""`expert`, and its weaker levels, which do not look ahead and misjudge each action at random."""

from functools import partial

import numpy as np

from barpoint.v1 import play_pb2
from barpoint_client.builtin.expert import VARIANTS
from barpoint_client.expert.cube import POINTS, SCORE, UTILITY, Worths
from barpoint_client.expert.look_ahead import LookAhead
from barpoint_client.expert.payoffs import payoffs_for
from barpoint_client.program import Choice, Program, PythonProgram
from barpoint_referee.match.prompts import game_from
from barpoint_referee.rules.game import Phase
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.version import __version__

# The standard deviation of each level's misjudgement, in points. The first beats a bot that does
# not think, and the rest are set for about even steps.
NOISE = {
    "grasshopper": (0.21, 0.16, 0.12, 0.08, 0.04),
    "acey-deucey": (1.0, 0.5, 0.28, 0.14, 0.04),
    "backgammon": (0.3, 0.17, 0.1, 0.055, 0.02),
}
_DIGITS = 4


def load(level: int | None) -> Program:
    bot = partial(choose, level=level)
    return PythonProgram(bot, version=__version__, variants=VARIANTS, detail="none")


def choose(prompt: play_pb2.Prompt, level: int | None = None) -> Choice:
    variant, game = make_variant(prompt.variant, prompt.rules), game_from(prompt)
    look = LookAhead(variant, game)
    if level is None:
        index, worth = max(look.best_actions().items(), key=lambda each: each[1][UTILITY])
    else:
        worths = look.at_a_glance()
        # Asked before every roll, a bot with noise would soon double any position.
        is_cube = game.phase in (Phase.OFFER_CUBE, Phase.ANSWER_CUBE)
        spread = 0 if is_cube else NOISE[variant.name][level - 1] * look.unit
        noise = np.random.default_rng(prompt.bot_seed).normal(0, spread, len(worths))
        index = int((worths[:, UTILITY] + noise).argmax())
        worth = worths[index]
    for_the_match = payoffs_for(variant, game.stakes, game.seat).is_for_the_match
    return Choice(
        index,
        value=_rounded(worth, POINTS),
        win_chance=_rounded(worth, SCORE),
        match_chance=_rounded(worth, UTILITY) if for_the_match else None,
    )


def _rounded(worth: Worths, column: int) -> float:
    return round(float(worth[column]), _DIGITS) + 0.0
