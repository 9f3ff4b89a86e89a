"""The terms of a match: everything that is settled before its first move."""

from dataclasses import dataclass, replace

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match import wire
from barpoint_referee.match.clock import DEFAULT_CLOCK, Clock
from barpoint_referee.rules.game import Dice, Game, Stakes
from barpoint_referee.rules.position import Position
from barpoint_referee.rules.variant import Variant
from barpoint_referee.rules.variants import make_variant


@dataclass(frozen=True)
class Terms:
    """How a match is played, whoever plays it."""

    variant: Variant
    points: int = 0  # 0 for a match of one game
    clock: Clock = DEFAULT_CLOCK
    illegal_limit: int = limits.DEFAULT_ILLEGAL_LIMIT
    random_opening: int = 0
    max_decisions: int = limits.DEFAULT_MAX_DECISIONS  # in one game; 0 for no limit
    seat_clocks: tuple[Clock, ...] = ()  # one for each seat, in place of `clock`
    opening: Position | None = None  # of each game, as its first mover sees it
    imported: bool = False  # it was played elsewhere

    def __post_init__(self) -> None:
        limits.check_range(self.points, "points", 0, limits.MATCH_POINTS)
        limits.check_range(self.illegal_limit, "the illegal limit", 1, limits.ILLEGAL_ANSWERS)
        limits.check_range(self.random_opening, "the random opening", 0, limits.RANDOM_OPENING)
        limits.check_range(self.max_decisions, "max_decisions", 0, limits.MAX_DECISIONS)
        if len(self.seat_clocks) not in (0, 2):
            raise InputError(f"a match has two seats' clocks, not {len(self.seat_clocks)}")
        if self.opening:
            self.variant.check_opening(self.opening)

    def clock_of(self, seat: int) -> Clock:
        return self.seat_clocks[seat] if self.seat_clocks else self.clock

    def as_for(self, seat: int) -> "Terms":
        """The same with this seat's clock for both, and from the usual start."""
        return replace(self, clock=self.clock_of(seat), seat_clocks=(), opening=None)

    def start(self, opening_roll: Dice, stakes: Stakes) -> Game:
        """A new game, after the roll for first move. Seat 0's die comes first."""
        first_seat = int(opening_roll[1] > opening_roll[0])
        if self.opening:
            return self.variant.turn_in(self.opening, first_seat, stakes)
        return self.variant.start(first_seat, opening_roll, stakes)


@dataclass(frozen=True)
class Lineup:
    """Who plays a match, and where it belongs."""

    bots: tuple[str, str]
    tournament: str = ""
    round: int = 0
    slot: int = 0
    pair: int = 0
    seek_ids: tuple[str, ...] = ()
    rematch_of: str = ""
    versions: tuple[int, ...] = ()  # of each bot, on a contest's ladder or in a challenge
    challenge: int = 0
    guest: bool = False  # seat 0 is a person
    same_dice: bool = False  # as a match in each other tie of its tournament

    def __post_init__(self) -> None:
        for name in self.bots:
            limits.check_name(name)
        if self.bots[0] == self.bots[1]:
            raise InputError(f"{quoted(self.bots[0])} cannot play itself")
        if (self.versions or self.challenge) and (len(self.versions) != 2 or 0 in self.versions):
            raise InputError("a contest's match has two versions, which count from 1")


def announcement(terms: Terms, lineup: Lineup, commitment: str) -> event_pb2.MatchStarted:
    """The first event of a match."""
    place = event_pb2.ContestPlace(versions=lineup.versions, challenge=lineup.challenge)
    return event_pb2.MatchStarted(
        variant=terms.variant.name,
        rules=terms.variant.rules,
        rules_revision=terms.variant.revision,
        bots=lineup.bots,
        points=terms.points,
        clock=wire.clock_message(terms.clock),
        illegal_limit=terms.illegal_limit,
        dice_commitment=commitment,
        tournament=lineup.tournament,
        round=lineup.round,
        slot=lineup.slot,
        pair=lineup.pair,
        random_opening=terms.random_opening,
        seek_ids=lineup.seek_ids,
        max_decisions=terms.max_decisions,
        rematch_of=lineup.rematch_of,
        contest=place if lineup.versions else None,
        seat_clocks=map(wire.clock_message, terms.seat_clocks),
        guest=lineup.guest,
        opening=wire.position_message(terms.opening) if terms.opening else None,
        same_dice=lineup.same_dice,
        imported=terms.imported,
    )


def terms_from(started: event_pb2.MatchStarted) -> Terms:
    """The terms that a first event announces. Raises InputError if they make no sense."""
    variant = make_variant(started.variant, started.rules)
    return Terms(
        variant,
        started.points,
        wire.clock_from(started.clock),
        started.illegal_limit,
        started.random_opening,
        started.max_decisions,
        tuple(map(wire.clock_from, started.seat_clocks)),
        _opening_from(started.opening, variant) if started.HasField("opening") else None,
        started.imported,
    )


def _opening_from(message: game_pb2.Position, variant: Variant) -> Position:
    """By way of its text, which is where places and numbers of checkers are checked."""
    try:
        position = wire.position_from(message)
    except ValueError as error:
        raise InputError(f"its opening is no position: {error}") from None
    return variant.read_position(variant.notation.write(position))


def lineup_from(started: event_pb2.MatchStarted) -> Lineup:
    """The lineup that a first event announces. Raises InputError if it makes no sense."""
    if len(started.bots) != 2:
        raise InputError(f"a match has two bots, not {len(started.bots)}")
    return Lineup(
        (started.bots[0], started.bots[1]),
        started.tournament,
        started.round,
        started.slot,
        started.pair,
        tuple(started.seek_ids),
        started.rematch_of,
        tuple(started.contest.versions),
        started.contest.challenge,
        started.guest,
        started.same_dice,
    )
