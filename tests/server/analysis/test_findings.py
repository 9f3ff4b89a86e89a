"""Luck and errors, on matches that the real machine has played."""

import contextlib
import itertools
import random
import shlex
import zlib

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client.builtin import greedy, random_bot
from barpoint_client.expert import bot as expert
from barpoint_client.specs import read_bot
from barpoint_referee.errors import InputError
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.walk import walk
from barpoint_referee.rules.game import ROLLS, Phase
from barpoint_server.analysis.bot_judge import BotJudge
from barpoint_server.analysis.expert_judge import ExpertJudge
from barpoint_server.analysis.findings import findings_in
from barpoint_server.analysis.judge import Judge, Opinion
from barpoint_server.check.question import read_question
from barpoint_server.store.analysis import luck_in
from tests.support.gnubg import find_gnubg
from tests.support.in_process import play, terms_of

DICE = list(itertools.product(range(1, 7), repeat=2))
START = "24:2 13:5 8:3 6:5 | 24:2 13:5 8:3 6:5"


class Whimsical(Judge):
    """Its opinions are as wrong as can be."""

    def opinions(self, terms, games):
        keys = (repr((*map(bytes, g.position), g.seat, sorted(g.dice or ()))) for g in games)
        chances = [random.Random(zlib.crc32(key.encode())) for key in keys]
        return [Opinion(chance.expovariate(0.1), chance.random() ** 3) for chance in chances]

    def review(self, terms, game, index):
        raise AssertionError("luck needs no review")


def judged(log, judge, with_errors=False):
    return list(findings_in(log, judge, with_errors=with_errors))


def fixed(opening=(2, 1), roll=(4, 3), pick=0):
    class Fixed(Chance):
        def opening_roll(self, game, attempt):
            return opening if game == 1 else (2, 1)

        def roll(self, game, seat, number):
            return roll

        def opening_pick(self, game, number, actions):
            return pick

    return Fixed


def assert_mean_is_zero(logs, judge):
    points, scores = zip(*(luck_in(judged(log, judge)) for log in logs), strict=True)
    assert min(map(max, (points, scores))) > 0.001
    assert (sum(points), sum(scores)) == pytest.approx((0, 0), abs=1e-6)


@pytest.mark.parametrize("points", [0, 5])
def test_luck_has_a_mean_of_0_over_every_way_that_a_match_with_forfeits_can_go(points):
    def hasty(prompt):
        """It doubles and takes, and it crashes on a 6 or at its second roll."""
        if prompt.kind != game_pb2.PROMPT_KIND_MOVE:
            return "double" if prompt.kind == game_pb2.PROMPT_KIND_OFFER_CUBE else "take"
        return play_pb2.Answer(failure="no") if 6 in prompt.dice or prompt.cube > 1 else 0

    terms, openings = terms_of("backgammon", points), [d for d in DICE if d[0] != d[1]]
    logs = [play(terms, (hasty, hasty), 1, fixed(one, two)) for one in openings for two in DICE]

    assert {sum(e.HasField("rolled") for e in log) for log in logs} == {1, 2}
    assert_mean_is_zero(logs, Whimsical())


@pytest.mark.parametrize("judge", [Whimsical(), ExpertJudge()], ids=["whimsical", "expert"])
def test_the_picks_of_a_random_opening_are_luck_too(judge):
    terms, bots = terms_of("grasshopper", random_opening=1), [lambda _: "resign"] * 2
    ways = itertools.product([(2, 1), (1, 2)], range(6))
    logs = [play(terms, bots, 1, fixed(opening, pick=pick)) for opening, pick in ways]
    picks = [judged(log, judge)[1] for log in logs]

    assert max(each.luck for each in picks) > 0.001
    assert sum(each.luck for each in picks) == pytest.approx(0, abs=1e-6)


def test_a_named_double_is_a_decision_and_the_roll_that_earned_it_is_lucky():
    log = play(terms_of("acey-deucey", max_decisions=3), [lambda _: 0] * 2, 1, fixed(roll=(1, 2)))
    _, rolled, *later = judged(log, ExpertJudge(), with_errors=True)

    assert rolled.luck > 0.1
    assert [each.luck for each in later] == [None] * 3
    assert log[later[1].seq - 1].acted.action == "1-1" != later[1].better


def test_the_luck_and_the_errors_explain_who_won():
    for seed in range(2):
        log = play(terms_of("backgammon", cube="off"), (greedy.choose, random_bot.choose), seed)
        findings, (first, second) = judged(log, ExpertJudge(), True), log[-1].match_ended.score
        gifts = sum((each.error or 0) * (1 if each.seat else -1) for each in findings)

        assert gifts > 0.5
        assert luck_in(findings).points + gifts == pytest.approx(first - second, abs=0.6)


def test_expert_finds_no_error_in_its_own_play_and_counts_only_what_was_in_doubt():
    log = play(terms_of("backgammon", 3, max_decisions=10), [expert.choose] * 2, 1)[:40]
    decisions = [each for each in judged(log, ExpertJudge(), True) if each.error is not None]
    counted = {log[each.seq - 1].acted.action for each in decisions}

    assert {each.error for each in decisions} == {0}
    assert "roll" in {event.acted.action for event in log} - counted


@pytest.mark.parametrize("points", [0, 5])
@pytest.mark.parametrize("spec", ["expert:5", "gnubg:0"])
def test_a_bot_as_judge_agrees_with_expert(spec, points):
    find_gnubg()

    def rash(prompt):
        return {1: prompt.action_count - 1, 3: "double", 4: "drop"}[prompt.kind]

    log = play(terms_of("backgammon", points), (rash, rash), 1)[:9]
    with contextlib.closing(BotJudge(read_bot(spec))) as judge:
        ours, theirs = (judged(log, each, True) for each in (ExpertJudge(), judge))

    assert [log[each.seq - 1].acted.action for each in theirs[2:]] == ["double", "drop"]
    for own, other in zip(ours, theirs, strict=True):
        assert (other.error or other.luck) == pytest.approx(own.error or own.luck, 0.2, 0.12)
        assert other.match_chance == pytest.approx(own.match_chance, abs=0.03)


def test_a_bot_as_judge_looks_through_a_roll_that_cannot_be_played():
    terms = terms_of("backgammon", cube="off")
    position = terms.variant.read_position("bar 6:5 5:5 4:4 | 13:5 6:2 5:2 4:2 3:2 2:2")
    game = terms.variant.before_a_turn(position)
    rolled = [terms.variant.after_roll(game, dice) for dice, _ in ROLLS]
    with contextlib.closing(BotJudge(read_bot("expert:5"))) as judge:
        ours, theirs = (each.opinions(terms, rolled) for each in (ExpertJudge(), judge))

    assert [each.value for each in theirs] == pytest.approx([each.value for each in ours], abs=0.1)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("0", "gave no value"),
        ('{"index": 0, "value": "high"}', "gave no value"),
        ('{"index": 0, "value": NaN}', "gave no value"),
        ('{"index": 999, "value": 0}', "is refused: there is no action 999"),
        ('{"action": "resign", "value": 0}', "resigned"),
        ('{"failure": "out of memory"}', "failed: out of memory"),
    ],
)
def test_a_judge_that_fails_is_named_with_the_position(reply, fault):
    log = play(terms := terms_of("backgammon"), [lambda _: "resign"] * 2, 1)
    spec = read_bot(f"sage=cmd:while read -r line; do echo '{reply}'; done")
    with contextlib.closing(BotJudge(spec)) as judge, pytest.raises(InputError) as caught:
        judged(log, judge)

    assert f"the judge sage {fault}" in str(caught.value)
    _, _, text, variant, position, _, dice, rule = shlex.split(str(caught.value).split("run: ")[1])
    assert (text, rule) == (spec.text, "--rule=cube=on")
    assert read_question(variant, position, dice, {}).game.position == terms.variant.read_position(
        START
    )


@pytest.mark.parametrize("variant", ["grasshopper", "acey-deucey", "backgammon"])
def test_a_walk_meets_each_decision_as_it_was_prompted(variant):
    prompts = []

    def noting(prompt):
        prompts.append((prompt.kind, tuple(prompt.dice), prompt.you.score, prompt.cube))
        return random_bot.choose(prompt)

    log = play(terms_of(variant, 3, 2), (noting, noting), 1)
    games = [step.before for step in walk(log) if step.actions and not step.event.acted.by_referee]

    assert prompts == [
        (
            Phase(g.phase),
            g.dice or (),
            g.stakes.score[g.seat],
            (g.stakes.cube and g.stakes.cube[0]) or 0,
        )
        for g in games
    ]
