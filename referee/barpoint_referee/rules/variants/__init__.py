"""The table of variants. A new variant is one module here, and one line in this table.

One that only starts differently is a subclass with its own `name`, `title`, `starting_side` and
`busiest_position`. The number of checkers follows from the start.
"""

from collections.abc import Mapping
from functools import lru_cache

from barpoint_referee.errors import unknown
from barpoint_referee.rules.variant import Variant
from barpoint_referee.rules.variants.acey_deucey import AceyDeucey
from barpoint_referee.rules.variants.backgammon import Backgammon
from barpoint_referee.rules.variants.grasshopper import Grasshopper

VARIANTS: Mapping[str, type[Variant]] = {
    Grasshopper.name: Grasshopper,
    AceyDeucey.name: AceyDeucey,
    Backgammon.name: Backgammon,
}


def make_variant(name: str, rules: Mapping[str, str] | None = None) -> Variant:
    """The variant of that name with those rule options. Raises InputError for unknown ones."""
    return _make(name, tuple(sorted(rules.items())) if rules else ())


@lru_cache(maxsize=128)  # a bot asks for each prompt, so this saves 3% of greedy's decision
def _make(name: str, rules: tuple[tuple[str, str], ...]) -> Variant:
    variant = VARIANTS.get(name.strip().lower())
    if variant is None:
        raise unknown("variant", name, VARIANTS)
    return variant(dict(rules))
