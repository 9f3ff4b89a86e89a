"""The quick JSON of a prompt is that of its message."""

import random

import pytest

from barpoint.v1 import play_pb2
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import read_clock
from barpoint_referee.match.machine import Match
from barpoint_referee.match.prompts import match_prompt, time_left_ms
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import VARIANTS, make_variant
from barpoint_referee.text.json_form import to_dict, to_line
from barpoint_referee.text.prompt_json import JsonPrompter

NAMES = ('100%s "seq":null', "Łódź \\")


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("detail", play_pb2.Detail.values())
def test_it_is_the_same_for_every_decision_of_several_matches(variant, detail):
    prompters, luck, now = [JsonPrompter(detail), JsonPrompter(detail)], random.Random(1), 0
    for number, clock in enumerate(("none", "move=5s", "bank=1h,increment=1s")):
        terms = Terms(make_variant(variant), 3, read_clock(clock), max_decisions=40)
        names = NAMES[::-1] if number % 2 else NAMES
        match = Match(f"m{number}", terms, Lineup(names), Chance(luck.randbytes(32)))
        for seat in (0, 1):
            match.arrive(seat, now)
        while decision := match.decision:
            match.start_clock(now)
            now += luck.randrange(400)
            prompter = prompters[NAMES.index(names[decision.seat])]
            written = prompter.write(match, time_left_ms(match, decision.seat, now))
            assert written == to_line(to_dict(match_prompt(match, detail, now)))
            index = luck.randrange(len(decision.actions))
            match.answer(decision.seat, play_pb2.Answer(seq=decision.seq, index=index), now)
    assert now > 5000
