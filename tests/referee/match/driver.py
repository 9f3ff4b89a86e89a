"""Driving the match machine as a server does, with a time that the test sets."""

from barpoint.v1 import play_pb2
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import read_clock
from barpoint_referee.match.machine import Match
from barpoint_referee.match.prompts import match_prompt
from barpoint_referee.match.replay import replay
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import VARIANTS, make_variant

ZERO_SECRET = bytes(32)  # its roll for first move is 3 and 6, so seat 1 starts
LINEUP = Lineup(("ann", "bob"))


class Table:
    """A match, its log and the time. Unless told otherwise, both bots are present."""

    def __init__(
        self,
        variant="grasshopper",
        clock="none",
        *,
        chance=None,
        lineup=LINEUP,
        present=(0, 1),
        **terms,
    ):
        variant = make_variant(variant) if isinstance(variant, str) else variant
        terms = Terms(variant, clock=read_clock(clock), **terms)
        self.match = Match("m1", terms, lineup, chance or Chance(ZERO_SECRET))
        self.now = 1_000_000
        self.log = []
        self.commit()
        for seat in present:
            self.arrive(seat)

    @property
    def seat(self):
        return self.match.decision.seat

    @property
    def ended(self):
        return self.match.ended

    def commit(self):
        self.log += self.match.take_events()
        self.match.start_clock(self.now)

    def wait(self, ms):
        """Let time pass. No timer fires until `tick`."""
        self.now += ms

    def tick(self, after=0):
        self.wait(after)
        self.match.check_time(self.now)
        self.commit()

    def arrive(self, seat):
        self.match.arrive(seat, self.now)
        self.commit()

    def leave(self, seat):
        self.match.leave(seat, self.now)
        self.commit()

    def restart(self):
        """Forget everything but the log and the secret, as a referee that was killed does."""
        self.match = replay(self.log, self.match.chance.secret)
        self.match.restart()
        self.commit()

    def answer(self, choice=0, *, after=0, seat=None, seq=None, **fields):
        """Answer the open prompt with an index or a text. Returns the refusal, if any."""
        self.wait(after)
        if choice is not None:
            fields["index" if isinstance(choice, int) else "action"] = choice
        answer = play_pb2.Answer(seq=self.match.decision.seq if seq is None else seq, **fields)
        refusal = self.match.answer(self.seat if seat is None else seat, answer, self.now)
        self.commit()
        return refusal

    def play(self, *choices):
        for choice in choices:
            assert self.answer(choice) is None

    def play_out(self, rng):
        while not self.ended:
            self.play(rng.randrange(len(self.match.decision.actions)))
        return self

    def prompt(self, detail=play_pb2.DETAIL_ACTIONS):
        return match_prompt(self.match, detail, self.now)

    def events(self, kind):
        return [getattr(event, kind) for event in self.log if event.HasField(kind)]

    def kinds(self):
        return [event.WhichOneof("kind") for event in self.log]


def random_table(name, rng, **terms):
    """With random rule options and dice."""
    rules = {key: rng.choice(option.values) for key, option in VARIANTS[name].options.items()}
    return Table(make_variant(name, rules), chance=Chance(rng.randbytes(32)), **terms)


def starting_at(name, position, **rules):
    """A variant whose games all start at this position, the first seat's side written first."""

    class Shortened(VARIANTS[name]):
        def start(self, first_seat, opening_roll, stakes):
            game = super().start(first_seat, opening_roll, stakes)
            return game._replace(position=self.read_position(position))

    return Shortened(rules)


class LoadedDice(Chance):
    """The given rolls in order, whoever rolls. Each game is started by the next of `first`."""

    def __init__(self, *rolls, first=(0,)):
        super().__init__(ZERO_SECRET)
        self._rolls = iter(rolls)
        self._first = first

    def opening_roll(self, game, attempt):
        return (1, 2) if self._first[(game - 1) % len(self._first)] else (2, 1)

    def roll(self, game, seat, number):
        return next(self._rolls)
