"""The games as a PettingZoo environment. Only calling `env` loads PettingZoo and NumPy."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from barpoint_referee import limits
from barpoint_referee.errors import InputError
from barpoint_referee.match.terms import Terms
from barpoint_referee.rules.variants import make_variant


def env(
    variant: str,
    rules: Mapping[str, str] | None = None,
    *,
    max_decisions: int = limits.DEFAULT_MAX_DECISIONS,
    render_mode: str | None = None,
) -> Any:
    """One game after another, as an AEC environment. It needs the extra `barpoint[learn]`."""
    if not isinstance(rules, Mapping | None):
        raise InputError('the rules are a dict, such as {"checkers": "4"}')
    terms = Terms(make_variant(variant, rules), max_decisions=max_decisions)
    if not find_spec("pettingzoo"):
        raise InputError("env needs PettingZoo: install Barpoint with its extra, barpoint[learn]")
    from barpoint_client.learning.environment import make_environment

    return make_environment(terms, render_mode)
