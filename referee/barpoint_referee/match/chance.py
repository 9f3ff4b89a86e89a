"""Dice that anyone can check: every random choice in a match follows from its secret."""

import hashlib
import hmac

from barpoint_referee.rules.game import Dice
from barpoint_referee.rules.variant import Actions

SECRET_BYTES = 32


class Chance:
    """The dice, the random openings and the bots' seeds of one match."""

    def __init__(self, secret: bytes, seed_secret: bytes = b"") -> None:
        """A match that shares its `secret` with another needs a `seed_secret` of its own.

        Otherwise the one that ends first would publish the bots' seeds in the other.
        """
        self.secret = secret
        self.seed_secret = seed_secret
        self._for_dice = hmac.new(secret, digestmod="sha256")
        self._for_seeds = (
            hmac.new(seed_secret, digestmod="sha256") if seed_secret else self._for_dice
        )

    def commitment(self) -> str:
        """What is published at the start, to prove later that the secret did not change."""
        return hashlib.sha256(self.secret).hexdigest()

    def opening_roll(self, game: int, attempt: int) -> Dice:
        """One try at the roll for first move: seat 0's die, then seat 1's."""
        return self._dice(f"{game}:open:{attempt}")

    def roll(self, game: int, seat: int, number: int) -> Dice:
        """A seat's roll. Each seat has its own sequence, which the other's cannot shift."""
        return self._dice(f"{game}:{seat}:{number}")

    def opening_pick(self, game: int, number: int, actions: Actions) -> int:
        """The index of the action that the referee takes in a random opening."""
        # By outcome, because a later release may list the actions in another order.
        order = sorted(range(len(actions)), key=actions.outcome)
        return order[_number(self._for_dice, f"{game}:pick:{number}") % len(order)]

    def bot_seed(self, seat: int, decision: int) -> int:
        """A 32-bit seed for a bot. Its label is no roll's, so it says nothing of the dice."""
        return _number(self._for_seeds, f"seed:{seat}:{decision}") & 0xFFFF_FFFF

    def _dice(self, label: str) -> Dice:
        first, second = divmod(_number(self._for_dice, label) % 36, 6)
        return first + 1, second + 1


def _number(keyed: hmac.HMAC, label: str) -> int:
    """HMAC-SHA256 of a label. Copying one that has its key saves 8% of a decision."""
    labelled = keyed.copy()
    labelled.update(label.encode())
    return int.from_bytes(labelled.digest(), "big")


def seeded_secret(seed: str, label: str) -> bytes:
    """The secret of one match of a repeatable run. Publishing it does not reveal the others."""
    return hmac.digest(seed.encode(errors="replace"), label.encode(), "sha256")
