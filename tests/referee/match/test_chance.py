"""Dice that anyone can check."""

import hmac
import random
from itertools import count

import pytest

from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.rules.game import ROLLS
from tests.referee.match.driver import ZERO_SECRET, Table


def published_dice(secret, label):
    value = int(hmac.new(secret, label.encode(), "sha256").hexdigest(), 16) % 36
    return [value // 6 + 1, value % 6 + 1]


def test_the_zero_secret_gives_the_published_rolls():
    chance = Chance(ZERO_SECRET)
    assert chance.opening_roll(1, 0) == (3, 6)
    assert (chance.roll(1, 0, 0), chance.roll(1, 1, 0)) == ((3, 4), (6, 1))


def test_the_hash_is_published_at_the_start_and_the_secret_only_at_the_end():
    table = Table("acey-deucey")
    table.play(0, "resign")
    assert table.log[0].match_started.dice_commitment == (
        "66687aadf862bd776c8fc18b8e9f8e20089714856ee233b3902a591d0d5f2925"
    )
    assert [event.seq for event in table.log if "00" * 32 in str(event)] == [len(table.log)]
    assert table.ended.dice_secret == "00" * 32


def test_each_seat_has_its_own_sequence_in_each_game_and_naming_uses_no_roll():
    secret = bytes(range(32))
    table = Table("acey-deucey", chance=Chance(secret), points=16).play_out(random.Random(1))
    assert len(table.events("game_started")) > 1
    assert any(acted.action == "3-3" for acted in table.events("acted"))
    for event in table.log:
        if event.HasField("game_started"):
            game, numbers = event.game_started.number, (count(), count())
        elif event.HasField("rolled"):
            seat = event.rolled.seat
            label = f"{game}:{seat}:{next(numbers[seat])}"
            assert event.rolled.dice == published_dice(secret, label)


def test_a_tie_for_first_move_is_rolled_again_and_the_higher_die_starts():
    ties, first_seats = 0, set()
    for number in range(30):
        secret = bytes([number]) * 32
        (started,) = Table(chance=Chance(secret)).events("game_started")
        *tied, last = rolls = [list(roll.dice) for roll in started.opening_rolls]
        assert rolls == [published_dice(secret, f"1:open:{n}") for n in range(len(rolls))]
        assert all(first == second for first, second in tied)
        assert last[started.first_seat] > last[1 - started.first_seat]
        ties += len(tied)
        first_seats.add(started.first_seat)
    assert ties
    assert first_seats == {0, 1}


def test_the_21_rolls_have_the_odds_of_two_dice():
    odds = dict(ROLLS)
    assert (len(odds), odds[4, 4], odds[2, 1]) == (21, 1 / 36, 2 / 36)
    assert sum(odds.values()) == pytest.approx(1)


def test_a_seeded_secret_depends_on_the_seed_and_the_label_alone():
    secrets = [seeded_secret(*given) for given in ("a1", "a1", "a2", "b1")]
    assert secrets[0] == secrets[1]
    assert len(set(secrets)) == 3
    assert {len(secret) for secret in secrets} == {32}
