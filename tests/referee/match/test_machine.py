"""The match machine: turn order, refusals, passes, scoring and the ways that a match ends."""

import pytest

from barpoint.v1 import game_pb2 as pb
from barpoint.v1 import play_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.machine import Match
from barpoint_referee.match.results import MatchResult, SeatResult, result_of
from barpoint_referee.match.terms import Lineup
from barpoint_referee.rules.variants import make_variant
from tests.referee.match.driver import LoadedDice, Table, starting_at

# In Grasshopper, whoever starts here wins with its one action, or draws with it.
WON = "D1:2 scored | in"
DRAWN = "D1 | -"


def outcome(table):
    return table.ended.result, table.ended.ending, list(table.ended.score)


def test_the_first_game_starts_when_both_bots_are_present():
    table = Table(present=[0])
    assert table.match.decision is None
    table.arrive(1)
    assert table.kinds() == ["match_started", "presence", "presence", "game_started"]
    assert [event.seq for event in table.log] == [1, 2, 3, 4]


def test_the_seats_take_turns_from_the_winner_of_the_roll():
    table = Table()
    table.play("IN/a3", 0, "A3/B5")
    acted = [(acted.seat, acted.action) for acted in table.events("acted")]
    assert acted == [(1, "in/A3"), (0, "in/A1"), (1, "A3/B5")]


def test_a_prompt_keeps_the_seq_of_the_last_game_event_when_bots_come_and_go():
    table = Table()
    before = table.prompt()
    table.leave(1)
    table.arrive(1)
    assert (before.seq, table.prompt()) == (4, before)


@pytest.mark.parametrize(
    ("detail", "actions", "outcomes"),
    [
        (play_pb2.DETAIL_UNSPECIFIED, 6, 0),
        (play_pb2.DETAIL_OUTCOMES, 6, 6),
        (play_pb2.DETAIL_NONE, 0, 0),
    ],
)
def test_detail_chooses_how_much_a_prompt_lists(detail, actions, outcomes):
    prompt = Table().prompt(detail)
    assert (prompt.action_count, len(prompt.actions), len(prompt.outcomes)) == (
        6,
        actions,
        outcomes,
    )


def test_the_bot_seed_differs_for_each_decision():
    table, seeds = Table(), set()
    for _ in range(6):
        seeds.add(table.prompt().bot_seed)
        table.play(0)
    assert len(seeds) == 6


@pytest.mark.parametrize(
    "choice",
    [{"choice": 0}, {"choice": "resign"}, {"choice": "nonsense"}, {"choice": None, "failure": "x"}],
)
@pytest.mark.parametrize(
    ("seat", "seq", "reason"),
    [
        (1, 4, pb.REJECTION_REASON_STALE),
        (0, 4, pb.REJECTION_REASON_STALE),
        (0, 6, pb.REJECTION_REASON_STALE),
        (1, 5, pb.REJECTION_REASON_NOT_YOUR_TURN),
    ],
    ids=["repeated", "old", "early", "foreign"],
)
def test_a_stale_or_foreign_answer_changes_nothing(choice, seat, seq, reason):
    table = Table(clock="move=1s")
    table.play(0)
    before = (len(table.log), table.prompt(), table.match.deadline)
    assert table.answer(**choice, seat=seat, seq=seq).reason == reason
    assert (len(table.log), table.prompt(), table.match.deadline) == before


def test_a_prompt_cannot_be_answered_before_it_is_sent_or_after_the_end():
    table = Table()
    table.match.answer(1, play_pb2.Answer(seq=4, index=0), table.now)
    assert table.answer(0).reason == pb.REJECTION_REASON_STALE
    table.play("resign")
    assert table.answer(0, seat=0, seq=5).reason == pb.REJECTION_REASON_STALE


@pytest.mark.parametrize(
    ("answer", "reason", "message"),
    [
        ({"choice": "A1/B1"}, pb.REJECTION_REASON_ILLEGAL, "needs a checker of yours on A1"),
        ({"choice": 6}, pb.REJECTION_REASON_ILLEGAL, "the indexes run from 0 to 5"),
        ({"choice": "Pass"}, pb.REJECTION_REASON_ILLEGAL, "may not pass"),
        ({"choice": "e2e4"}, pb.REJECTION_REASON_UNREADABLE, "cannot read the action 'e2e4'"),
        ({"choice": None}, pb.REJECTION_REASON_EMPTY, "no index or action"),
        ({"choice": " "}, pb.REJECTION_REASON_EMPTY, "no index or action"),
        ({"choice": "é" * 129}, pb.REJECTION_REASON_TOO_LONG, "action is over 256 bytes"),
        ({"comment": "x" * 1025}, pb.REJECTION_REASON_TOO_LONG, "comment is over 1024 bytes"),
    ],
)
def test_an_illegal_answer_is_logged_and_the_seat_is_asked_again(answer, reason, message):
    table = Table()
    refusal = table.answer(**answer)
    (refused,) = table.events("refused")
    assert (refused.seat, refused.reason, refusal.reason) == (1, reason, reason)
    assert message in refused.message
    assert len(refused.action.encode()) <= 256
    assert (table.seat, table.prompt().seq) == (1, 5)


def test_an_ambiguous_play_has_its_own_reason():
    table = Table(starting_at("acey-deucey", "24 | 7 6"), chance=LoadedDice((6, 5)))
    assert table.answer("24/13").reason == pb.REJECTION_REASON_AMBIGUOUS


@pytest.mark.parametrize(("terms", "limit"), [({}, 3), ({"illegal_limit": 1}, 1)])
def test_reaching_the_illegal_limit_loses_the_match(terms, limit):
    table = Table(**terms)
    for _ in range(limit):
        assert not table.ended
        table.answer(99)
    assert outcome(table) == (pb.RESULT_WIN_SEAT_0, pb.ENDING_ILLEGAL, [1, 0])


def test_illegal_answers_are_counted_for_each_decision_afresh():
    table = Table()
    for choice in [99, 99, 0] * 4:
        table.answer(choice)
    assert (table.ended, table.match.refusals) == (None, (4, 4))


def test_a_comment_is_logged_unchanged():
    table = Table()
    table.answer(0, comment='"<b>{x}\n')
    assert table.events("acted")[0].comment == '"<b>{x}\n'


def test_a_seat_with_no_action_is_passed_at_no_cost_and_a_sole_action_is_prompted():
    variant = starting_at("grasshopper", "A1 | B1:2 D1")
    table = Table(variant, "bank=5s,increment=1s", chance=LoadedDice())
    assert [passed.seat for passed in table.events("passed")] == [0]
    assert (table.seat, table.prompt().opponent.bank_ms) == (1, 5000)
    assert Table(starting_at("grasshopper", DRAWN)).prompt().actions == ["D1/out"]


def test_a_draw_is_logged_without_a_pass():
    table = Table(starting_at("grasshopper", DRAWN))
    table.play(0)
    assert table.kinds()[-3:] == ["acted", "game_ended", "match_ended"]
    assert outcome(table) == (pb.RESULT_DRAW, pb.ENDING_NORMAL, [0, 0])


def test_a_1_2_takes_three_prompts_and_then_a_new_roll():
    table = Table("acey-deucey", chance=LoadedDice((1, 2), (5, 3)))
    prompts = []
    for choice in (0, "6-6", 0, "resign"):
        prompt = table.prompt()
        prompts.append((prompt.seat, prompt.kind, prompt.dice, prompt.dice_named))
        table.play(choice)
    assert prompts == [
        (0, pb.PROMPT_KIND_MOVE, [1, 2], False),
        (0, pb.PROMPT_KIND_NAME_DOUBLE, [], False),
        (0, pb.PROMPT_KIND_MOVE, [6, 6], True),
        (0, pb.PROMPT_KIND_MOVE, [5, 3], False),
    ]


def test_a_named_double_that_cannot_be_played_is_logged_as_a_pass():
    table = Table(starting_at("acey-deucey", "24 | 10:2"), chance=LoadedDice((1, 2), (5, 3)))
    table.play("24/21")
    assert table.answer("6-5").message == "'6-5' is not one of 1-1, 2-2, 3-3, 4-4, 5-5, 6-6"
    table.play("6-6")
    assert table.kinds()[-3:] == ["acted", "passed", "rolled"]
    assert (table.events("passed")[0].seat, table.seat) == (0, 1)


def test_a_match_to_points_goes_on_until_a_seat_has_them():
    dice = LoadedDice(*[(4, 3)] * 3, first=(0, 1))
    table = Table(starting_at("acey-deucey", "4 3 | in:3"), points=5, chance=dice)
    table.play("4/off 3/off")
    prompt = table.prompt()
    assert (prompt.game_number, prompt.you.score, prompt.opponent.score) == (2, 0, 3)
    table.play("4/off 3/off", "4/off 3/off")
    assert outcome(table) == (pb.RESULT_WIN_SEAT_0, pb.ENDING_NORMAL, [6, 3])


@pytest.mark.parametrize(
    ("games", "result", "score"),
    [
        ("dddddddd", pb.RESULT_DRAW, [0, 0]),
        ("wwdddddd", pb.RESULT_DRAW, [1, 1]),
        ("dwdddddd", pb.RESULT_WIN_SEAT_1, [0, 1]),
        ("wdw", pb.RESULT_WIN_SEAT_0, [2, 0]),
    ],
)
def test_a_grasshopper_match_to_2_stops_at_2_points_or_after_8_games(games, result, score):
    # The first seat wins by building on D1, and draws by moving to D2 and discarding.
    variant = starting_at("grasshopper", "C1 D1 scored | -")
    table = Table(variant, points=2, chance=LoadedDice(first=(0, 1)))
    for game in games:
        table.play(*{"w": ["C1/D1", "D1/off"], "d": ["C1/D2", "D1/out", "D2/out"]}[game])
    assert outcome(table) == (result, pb.ENDING_NORMAL, score)


def test_resigning_loses_the_whole_match_even_for_the_seat_that_leads():
    table = Table(starting_at("grasshopper", WON), points=5, chance=LoadedDice())
    table.play(0, 0, " Resign ")
    assert outcome(table) == (pb.RESULT_WIN_SEAT_1, pb.ENDING_RESIGNED, [2, 1])
    assert (table.events("acted")[-1].action, table.ended.detail) == ("resign", "ann resigned")


def test_a_forfeited_game_is_scored_as_if_the_opponent_had_just_finished_it():
    table = Table(starting_at("acey-deucey", "in:2 bar 9 | in:15"), chance=LoadedDice((4, 3)))
    table.play("resign")
    assert table.events("game_ended")[0].points == 4
    assert outcome(table) == (pb.RESULT_WIN_SEAT_1, pb.ENDING_RESIGNED, [0, 4])


def test_a_failure_loses_the_match_as_crashed():
    table = Table()
    assert table.answer(None, failure="out of memory") is None
    assert outcome(table) == (pb.RESULT_WIN_SEAT_0, pb.ENDING_CRASHED, [1, 0])
    assert table.ended.detail == "bob crashed: out of memory"


def test_a_bot_that_crashes_on_the_opponents_turn_pays_for_its_own_checkers():
    table = Table(starting_at("acey-deucey", "in:2 | in:7"), chance=LoadedDice((4, 3)))
    table.match.crash(1, "")
    assert outcome(table) == (pb.RESULT_WIN_SEAT_0, pb.ENDING_CRASHED, [7, 0])


@pytest.mark.parametrize(("present", "games"), [((0, 1), 1), ((), 0)])
def test_an_aborted_match_is_void(present, games):
    table = Table(present=present)
    table.match.abort("wrong bots")
    table.commit()
    assert outcome(table) == (pb.RESULT_VOID, pb.ENDING_ABORTED, [0, 0])
    assert (table.ended.detail, len(table.events("game_ended"))) == ("wrong bots", games)


@pytest.mark.parametrize(
    ("absent", "result"),
    [([0], pb.RESULT_WIN_SEAT_1), ([1], pb.RESULT_WIN_SEAT_0), ([0, 1], pb.RESULT_VOID)],
)
def test_a_bot_that_never_comes_loses_unless_neither_does(absent, result):
    table = Table(present={0, 1} - set(absent))
    table.match.no_show(absent)
    assert outcome(table) == (result, pb.ENDING_NO_SHOW, [0, 0])


def test_nothing_is_logged_after_the_end():
    table = Table(clock="move=1s")
    table.play("resign")
    table.leave(0)
    table.arrive(0)
    table.tick(after=60_000)
    table.match.crash(0, "exited")
    table.match.abort("too late")
    table.match.restart()
    table.match.no_show([0])
    assert (table.kinds()[-1], table.match.take_events()) == ("match_ended", [])
    assert outcome(table) == (pb.RESULT_WIN_SEAT_0, pb.ENDING_RESIGNED, [1, 0])


def test_a_random_opening_is_played_by_the_referee_from_the_secret():
    table, again = Table(random_opening=4), Table(random_opening=4, lineup=Lineup(("x", "y")))
    assert [acted.by_referee for acted in table.events("acted")] == [True] * 4
    assert table.events("acted") == again.events("acted")
    assert table.match.decisions_made == (0, 0)


def test_every_game_of_a_match_has_a_random_opening():
    table = Table(starting_at("grasshopper", WON), points=2, random_opening=1, chance=LoadedDice())
    assert outcome(table) == (pb.RESULT_WIN_SEAT_0, pb.ENDING_NORMAL, [2, 0])


@pytest.mark.parametrize(
    "terms", [{"points": -1}, {"points": 1001}, {"illegal_limit": 0}, {"random_opening": 101}]
)
def test_terms_out_of_range_are_refused(terms):
    with pytest.raises(InputError, match="must be from"):
        Table(**terms)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("ann", "cannot play itself"),
        (" ", "needs a name"),
        ("x" * 41, "over 40"),
        ("a\0", "stored"),
    ],
)
def test_a_bad_pairing_is_refused(name, reason):
    with pytest.raises(InputError, match=reason):
        Lineup(("ann", name))


def test_a_result_sums_up_each_seat_once_the_match_has_ended():
    table = Table(lineup=Lineup(("ann", "bob"), "cup", round=2, slot=5, pair=3))
    table.answer(99, after=30)
    table.answer(0, after=500)
    table.answer(0, after=40)
    assert result_of(table.match) is None
    table.answer("resign", after=7)
    result = result_of(table.match)
    seats = (SeatResult("ann", 1, 1, 40, 0), SeatResult("bob", 0, 2, 537, 1))
    assert result == MatchResult("m1", seats, pb.RESULT_WIN_SEAT_0, pb.ENDING_RESIGNED, 1, 2, 5, 3)
    assert result.winner == 0


def test_a_void_result_has_no_winner():
    table = Table(present=())
    table.match.no_show([0, 1])
    result = result_of(table.match)
    assert (result.winner, result.games) == (None, 0)


def test_nothing_outside_can_change_its_state():
    table = Table()
    table.play(0, "resign")
    match = table.match
    fixed = {"id", "terms", "lineup", "chance"}  # Final, which mypy holds
    assert {name for name in vars(match) if not name.startswith("_")} == fixed
    state = [name for name, member in vars(Match).items() if isinstance(member, property)]
    assert {"decision", "deadline", "ended", "clocks"} < set(state)
    for name in state:
        with pytest.raises(AttributeError):
            setattr(match, name, None)
        assert isinstance(getattr(match, name), int | tuple | None) or name == "ended"
    match.ended.detail = "changed"
    assert match.ended.detail == "ann resigned"


def test_a_decision_that_is_set_up_is_prompted_and_played_on_from():
    table, variant = Table(), make_variant("grasshopper")
    table.match.set_up(variant.at(variant.read_position(WON), None)._replace(seat=table.seat))
    assert table.prompt().actions == ["D1/off"]
    table.play(0)
    assert outcome(table) == (pb.RESULT_WIN_SEAT_1, pb.ENDING_NORMAL, [0, 1])
