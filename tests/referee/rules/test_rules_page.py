"""The page of rules says what the code does."""

import doctest
import re

import pytest

from barpoint_referee.rules.variants import VARIANTS, make_variant
from tests.support.commands import ROOT

PAGE = ROOT / "docs/reference/rules.md"


def test_the_python_examples_give_the_output_shown():
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 0) == (0, True)


def test_the_example_positions_are_in_the_referees_own_spelling():
    examples = re.findall(
        r"^((?:in:|bar ).+\|.+?) {3,}([\w-]+)", PAGE.read_text("utf-8"), re.MULTILINE
    )
    assert examples
    for text, title in examples:
        variant = make_variant(title)
        assert variant.notation.write(variant.read_position(text)) == text


@pytest.mark.parametrize("name", VARIANTS)
def test_every_rule_option_is_listed_with_its_values_and_default(name):
    for key, option in VARIANTS[name].options.items():
        values = ", ".join(f"`{value}`" for value in option.values)
        assert f"| `{key}` | {values} | `{option.default}` |" in PAGE.read_text("utf-8")
