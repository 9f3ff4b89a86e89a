"""The real server in a thread of the test process, where the test decides what time it is."""

import asyncio
import concurrent.futures
import contextlib
import itertools
import threading
from dataclasses import replace
from functools import partial

import sqlalchemy as sa
import structlog

from barpoint.v1 import play_pb2
from barpoint.v1.tournament_pb2 import Ruling, TournamentPlan
from barpoint_client.specs import read_spec
from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.match.clock import DEFAULT_CLOCK, read_clock
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.tournament.plan import read_plan
from barpoint_server.bots.registry import LocalRegistry
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.rpc.server import Server
from barpoint_server.runs import local_pool
from barpoint_server.scheduling.claimer import Claimer
from barpoint_server.scheduling.guests import GuestMatches
from barpoint_server.scheduling.served import ServedTournaments
from barpoint_server.store.database import Database
from barpoint_server.support.listening import ListenConfig
from tests.support.commands import PATIENCE, wait_until
from tests.support.queue_bot import QueueBot
from tests.support.raw_bot import RawBot

SEAT_0_STARTS = next(
    secret
    for secret in (seeded_secret(str(number), "test") for number in itertools.count())
    if Chance(secret).opening_roll(1, 0) == (6, 1)
)


class GivenTime:
    """Stands in for FairTime, and moves only when it is told to."""

    def __init__(self):
        self.ms = 0
        self.lost = 0.0

    def now(self):
        return self.ms

    def tick(self):
        return 0.0

    def pause(self):
        pass

    def resume(self):
        pass


class LocalReferee:
    """A context manager. The bots that it connects are closed with it."""

    def __init__(self, folder, *, time=None, takes_seeks=True, contest=None, private=False):
        """`contest` is what one offers to guests."""
        self.time = time or GivenTime()
        self.before_commit = lambda: None  # runs in the store's thread
        self.database = Database(str(folder / "barpoint.db"), create=True, durable=False)
        sa.event.listen(self.database.engine, "commit", lambda _: self.before_commit())
        self._takes_seeks, self._contest, self._private = takes_seeks, contest, private
        self._bots, self._plugged_in = [], []
        self._listening = threading.Event()
        self._thread = concurrent.futures.ThreadPoolExecutor(1)

    def __enter__(self):
        self._serving = self._thread.submit(self._run)
        self._serving.add_done_callback(lambda _: self._listening.set())
        assert self._listening.wait(PATIENCE)
        if self._serving.done():
            self._serving.result()
        return self

    def __exit__(self, *_):
        self.before_commit = lambda: None
        for bot in self._bots:
            bot.close()
        self.stop()
        self._thread.shutdown()
        self.database.close()
        assert not self._faults

    def stop(self):
        if not self._serving.done():
            self._loop.call_soon_threadsafe(self._stopping.set)
        self._serving.result(PATIENCE)

    def connect(self, name, **hello):
        self._bots.append(RawBot(self.address, name, **hello))
        return self._bots[-1]

    def plug_in(self, name, choose=lambda prompt: None, **hello):
        """Connect a bot in this process, with no gRPC."""
        bot = QueueBot(name, choose, **hello)
        self.call(lambda: self._plugged_in.append(asyncio.create_task(bot.play_on(self.core))))
        wait_until(lambda: self.count_streams(name), "the bot to be connected")
        return bot

    def admit(self, name, on_event=lambda _: None, digest=""):
        """The token of one process of a started bot."""
        spec = replace(read_spec("random"), name=name)
        return self.wait(
            LocalRegistry(self.core, self.server.endpoint).admit(spec, "", on_event, digest)
        )

    def hand_over(self, bots, **keys):
        """Have it run a tournament named cup. No bot needs a token, and a bare name is remote."""
        entrants = [{"name": bot} if isinstance(bot, str) else bot for bot in bots]
        keys = {"name": "cup", "variant": "grasshopper", "clock": "none", **keys}
        self.wait(self.tournaments.add(read_plan(TournamentPlan(bots=entrants, **keys))))

    def rule(self, **ruling):
        self.wait(self.tournaments.rule("cup", Ruling(**ruling)))

    def progress(self):
        return self.wait(self.tournaments.progress("cup"))

    def look_for_work(self):
        self.wait(self._claimer.search())

    def wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)

    def cut(self, bot):
        """Cut a stream, and wait until the referee has noticed."""
        name = bot.welcome.name
        before = self.count_streams(name)
        bot.close()
        wait_until(lambda: self.count_streams(name) < before, "the stream to be missed")

    def count_streams(self, name):
        return self.call(lambda: len(list(self.core.lobby.streams(name))))

    def create(self, first="ann", second="bob", variant="grasshopper", clock="move=10s", **terms):
        """Assign a match, in which `first` acts first. Returns its id."""
        variant = make_variant(variant) if isinstance(variant, str) else variant
        terms = Terms(variant, clock=read_clock(clock), **terms)

        def create():
            live = self.core.create(terms, Lineup((first, second)), SEAT_0_STARTS)
            self.core.seats.fill_when_ready(live)
            return live.match.id

        return self.call(create)

    def begin(self, hello=None, **terms):
        """Connect ann and bob, and start their match. Returns them and ann's first prompt."""
        ann, bob = (self.connect(name, **hello or {}) for name in ("ann", "bob"))
        self.create(**terms)
        return ann, bob, ann.next_prompt()

    def advance(self, ms):
        self.time.ms += ms

    def settle(self, *bots):
        """Wait until all that these bots sent is acted on and stored, and they have been told."""
        for bot in bots:
            round_trip(bot)
        self.wait(self.core.drain())
        for bot in bots:
            round_trip(bot)

    def log(self, match_id, kind=None):
        """A match's stored events, or the bodies of those of one kind."""
        self.settle()
        events = self.core.reader.load(match_id).events
        return [getattr(e, kind) for e in events if e.HasField(kind)] if kind else list(events)

    @contextlib.contextmanager
    def store_held(self):
        """No commit finishes during the block."""
        released = threading.Event()
        self.before_commit = lambda: released.wait(PATIENCE)
        try:
            yield
        finally:
            released.set()

    def call(self, function):
        """Run a function on the referee's event loop."""

        async def run():
            return function()

        return self.wait(run())

    def _run(self):
        # Or lines would show between pytest's captures.
        with structlog.testing.capture_logs() as self.logged:
            asyncio.run(self._serve())

    async def _serve(self):
        self._loop, self._stopping, self._faults = asyncio.get_running_loop(), asyncio.Event(), []
        self._loop.set_exception_handler(lambda _, fault: self._faults.append(fault))
        self.core = Referee(self.database, served=True, time=self.time)
        seeks = Seeks(self.core, DEFAULT_CLOCK, (), lambda _: None) if self._takes_seeks else None
        self.tournaments = ServedTournaments(self.core, partial(local_pool.started, 1))
        self._claimer = Claimer(self.core, self.tournaments)
        guests = GuestMatches(self.core, DEFAULT_CLOCK, self._contest)
        listening = ListenConfig(private=self._private)
        self.server = Server(self.core, listening, seeks=seeks, guests=guests)
        self.address = str(self.server.address)
        async with (
            self.core.running(),
            self.tournaments.running(),
            self.server.running(),
            guests.running(LocalRegistry(self.core, self.server.endpoint)),
        ):
            self._listening.set()
            await self._stopping.wait()


def round_trip(bot):
    """Wait until the referee has read all that a bot has sent, and the bot all that was ready."""
    bot.send(answers=[play_pb2.Answer(match_id="round trip")])
    marker = bot.wait_for(lambda: [r for r in bot.rejections if r.match_id == "round trip"])
    bot.rejections.remove(marker[0])


def next_rejection(bot):
    """Wait for a rejection, and take it from the bot's list."""
    return bot.wait_for(lambda: bot.rejections).pop(0)


def ending(bot):
    """Wait for the end of a bot's first match."""
    return bot.wait_for(lambda: bot.endings)[0].match_ended


def starts(bot):
    """The terms of each match that a stream has been told of."""
    return [event.match_started for event in bot.events if event.HasField("match_started")]


def play_together(*bots, endings=1, choose=lambda prompt: {"index": 0}):
    """Answer the prompts not yet taken, until each bot has seen that many matches end."""

    def play(bot):
        while prompt := bot.next_prompt(endings):
            bot.answer(prompt, **choose(prompt))
        assert len(bot.endings) >= endings, bot.status

    with concurrent.futures.ThreadPoolExecutor(len(bots)) as threads:
        list(threads.map(play, bots))


def resign(prompt):
    return {"action": "resign"}
