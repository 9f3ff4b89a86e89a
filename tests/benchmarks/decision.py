"""One decision in process: its prompt, its answer and its events, with no socket or database.

This is the measure that a speed trick must earn its place by: one that saves under 2% goes.
"""

import random
import time

from barpoint.v1 import play_pb2
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import DEFAULT_CLOCK
from barpoint_referee.match.encoding import encode_frame
from barpoint_referee.match.machine import Match
from barpoint_referee.match.prompts import Prompter
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import VARIANTS, make_variant

_MATCHES = 40
_DECISIONS_IN_A_MS = 4


def microseconds(variant, detail=play_pb2.DETAIL_NONE):
    """The CPU time of a decision, on average over matches that are the same each time."""
    began_at = time.process_time()
    decisions = sum(play(variant, seed, detail) for seed in range(_MATCHES))
    return 1e6 * (time.process_time() - began_at) / decisions


def play(variant, seed, detail, clock=DEFAULT_CLOCK):
    """One match between random movers, driven as the server does. Returns its decisions."""
    luck, made = random.Random(seed), 0
    no_cube = {"cube": "off"} if "cube" in VARIANTS[variant].options else {}
    terms = Terms(make_variant(variant, no_cube), clock=clock)
    match = Match("0123456789ab", terms, Lineup(("ann", "bob")), Chance(luck.randbytes(32)))
    prompters = [Prompter(match, seat) for seat in (0, 1)]
    now = 0
    for seat in (0, 1):
        match.arrive(seat, now)
    while decision := match.decision:
        match.take_encoded_events(now)
        match.start_clock(now)
        encode_frame(None, [], [prompters[decision.seat].encode(detail, now)])
        made += 1
        now = made // _DECISIONS_IN_A_MS
        index = int(luck.random() * len(decision.actions))
        match.answer(decision.seat, play_pb2.Answer(seq=decision.seq, index=index), now)
    match.take_encoded_events(now)
    return made
