"""The bots that people start from finish their games against themselves."""

import re
import runpy

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client.program import answer_with
from barpoint_referee.rules.variants import VARIANTS
from tests.referee.match.driver import Table
from tests.support.commands import ROOT

LONGEST_GAME = 400  # decisions, which is far short of the default limit


def first_bot_of(page):
    code = re.search(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]
    exec(code, names := {})
    return names["choose"]


def example(file):
    return runpy.run_path(str(ROOT / "clients/python/examples" / file))


BOTS = {
    "README.md": first_bot_of("README.md"),
    "writing-a-bot.md": first_bot_of("docs/guides/writing-a-bot.md"),
    "first_bot.py": example("first_bot.py")["choose"],
    "bare_bot.py": example("bare_bot.py")["answer"],
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("bot", BOTS)
def test_a_bot_finishes_a_game_against_itself(bot, variant):
    table = Table(variant, max_decisions=LONGEST_GAME)
    while not table.ended:
        prompt = table.prompt(play_pb2.DETAIL_OUTCOMES)
        table.play(answer_with(BOTS[bot](prompt), prompt).index)
    assert table.ended.ending == game_pb2.ENDING_NORMAL
