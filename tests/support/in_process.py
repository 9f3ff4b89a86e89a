"""Whole matches between functions, on the real machine, with no referee around it."""

from barpoint.v1 import play_pb2
from barpoint_client.program import answer_with
from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.machine import Match
from barpoint_referee.match.prompts import match_prompt
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import make_variant


def terms_of(variant, points=0, random_opening=0, max_decisions=2000, **rules):
    made = make_variant(variant, rules)
    return Terms(made, points, Clock(), 3, random_opening, max_decisions)


def play(terms, bots, seed, chance=Chance):
    """The events of a match. Each of `bots` is a function of a prompt."""
    match = Match(f"m{seed}", terms, Lineup(("a", "b")), chance(seeded_secret(str(seed), "")))
    for seat in (0, 1):
        match.arrive(seat, 0)
    while decision := match.decision:
        match.start_clock(0)
        prompt = match_prompt(match, play_pb2.DETAIL_NONE, 0)
        assert not match.answer(decision.seat, answer_with(bots[decision.seat](prompt), prompt), 0)
    return match.take_events()
