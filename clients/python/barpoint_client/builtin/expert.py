"""`expert[:LEVEL]`, as far as it can be known without NumPy. The bot is in `expert/`."""

from barpoint_referee.errors import InputError, quoted

NAME = "expert"
NAME_ON_A_SERVER = "built-in expert"  # since other bots were free to take the plain name
LEVELS = range(1, 6)
LEVEL_NAMES = tuple(f"{NAME}:{level}" for level in LEVELS)
VARIANTS = ("grasshopper", "acey-deucey", "backgammon")  # that it has a network for


def read_level(text: str) -> int:
    if text not in map(str, LEVELS):
        raise InputError(
            f"expert's levels run from {LEVELS[0]} to {LEVELS[-1]}, not {quoted(text)}: "
            "with none, it plays its best"
        )
    return int(text)


def check_variant(variant: str) -> None:
    if variant not in VARIANTS:
        raise InputError(f"expert has no network for {variant}")
