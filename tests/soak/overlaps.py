"""Two servers on one database, which start, stop, freeze and overlap while tournaments run."""

import asyncio
import contextlib
import itertools
import random
import signal
from collections import Counter

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc, tournament_pb2
from barpoint_client.channel import Endpoint
from barpoint_server.store.database import Database
from barpoint_server.store.leases import EXPIRY_SECONDS
from barpoint_server.store.reader import MatchReader
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.support.tasks import background
from tests.soak.audit import OVERLOAD, audit, check_server_log
from tests.soak.crowd import Crowd, until
from tests.soak.kills import kept_address
from tests.support.cup import add_bots

_BOTS = 16
_FORMATS = ("knockout", "swiss", "round-robin")
_EXPECTED = (
    "another referee has taken over",
    "a tournament moves here",
    "the referee was frozen",
    "every remote bot has gone at once",
    # A server that is frozen with the lock holds the other up.
    "play is paused",
    "the database commits again",
    "a tournament waits for the database",
    *OVERLOAD,
)


def overlaps(shell, sizes, report):
    tokens = add_bots(shell, *(f"bot-{number}" for number in range(_BOTS)))
    with (
        kept_address() as first,
        kept_address() as second,
        Database(str(shell.folder / "barpoint.db")) as database,
    ):
        crowd = Crowd(first, _BOTS, think_seconds=0.1, resign_chance=0.03, tokens=tokens)
        servers, host = _Servers(shell, crowd, (first, second)), _Host(shell, crowd, database)
        done = asyncio.run(_upset(servers, host, crowd, sizes.overlaps))
        report.note(", ".join(f"{count} times {what}" for what, count in done.items()))
        host.audit(report)
    servers.audit(report)
    audit(shell, crowd, report)


async def _upset(servers, host, crowd, times):
    upsets = {
        "killed, and two started at once": servers.kill_and_start_two,
        "frozen past its lease": servers.freeze,
        "stopped after the next had started": servers.hand_on,
        "left by its bots": servers.desert,
    }
    done = Counter()
    await servers.kill_and_start_two()
    async with crowd.playing(), background(host.keep_watching()):
        for what in itertools.islice(itertools.cycle(upsets), times):
            await host.keep_one_running()
            answers = crowd.answers + random.randrange(1, 100)
            await until(
                lambda n=answers: crowd.answers >= n or host.all_finished(), "play to go on"
            )
            await host.keep_one_running()
            await upsets[what]()
            done[what] += 1
        await until(host.all_finished, "every tournament to finish")
        await servers.stop()
    return done


class _Servers:
    def __init__(self, shell, crowd, addresses):
        self._shell, self._crowd, self._addresses = shell, crowd, addresses
        self._running, self._all = {}, []

    async def kill_and_start_two(self):
        for server in self._running.values():
            server.popen.kill()
            await asyncio.to_thread(server.wait)
        await asyncio.gather(*map(self._start, self._addresses))
        self._crowd.move_to(random.choice(self._addresses))

    async def freeze(self):
        frozen = self._running[self._crowd.endpoint.server]
        frozen.popen.send_signal(signal.SIGSTOP)
        await self.desert()
        await asyncio.sleep(random.uniform(1, 2) * EXPIRY_SECONDS)
        frozen.popen.send_signal(signal.SIGCONT)

    async def hand_on(self):
        address = self._crowd.endpoint.server
        await self._stop(self._running[address])
        await self.desert()
        await self._start(address)

    async def desert(self):
        other = next(a for a in self._addresses if a != self._crowd.endpoint.server)
        status = self._running[other].popen.poll()
        assert status is None, f"the server at {other} has exited with status {status}"
        self._crowd.move_to(other)

    async def stop(self):
        await asyncio.gather(*map(self._stop, self._running.values()))

    def audit(self, report):
        report.note(f"{len(self._all)} servers were started")
        for server in self._all:
            check_server_log(server, report, _EXPECTED)

    async def _start(self, address):
        self._running[address] = await asyncio.to_thread(self._shell.serve, listen=address)
        self._all.append(self._running[address])

    @staticmethod
    async def _stop(server):
        server.popen.terminate()
        assert await asyncio.to_thread(server.wait) == 0


class _Host:
    """Hands over one tournament after another, and remembers every result that it has seen."""

    def __init__(self, shell, crowd, database):
        self._shell, self._crowd = shell, crowd
        self._store, self._reader = Tournaments(database), MatchReader(database)
        self._names = []
        self._counted = {}  # the result that first counted in each tournament, round and slot
        self._changed = set()

    def all_finished(self):
        return all(self._store.ownership(name).finished for name in self._names[-1:])

    async def keep_one_running(self):
        if not self.all_finished():
            return
        number = len(self._names)
        plan = tournament_pb2.TournamentPlan(
            name=f"cup-{number}",
            variant="backgammon",
            format=_FORMATS[number % len(_FORMATS)],
            clock="move=60s",
            bots=[{"name": bot.name} for bot in self._crowd.bots],
        )
        token = (self._shell.folder / "barpoint.db.admin-token").read_text().strip()
        admin = Endpoint(self._crowd.endpoint.server, token)
        request = admin_pb2.CreateTournamentRequest(plan=plan)
        async with admin.aio_channel() as channel:
            create = admin_pb2_grpc.AdminServiceStub(channel).CreateTournament
            while plan.name not in self._names:
                with contextlib.suppress(grpc.RpcError):  # the phase's own limit ends this
                    await create(request, metadata=admin.metadata, wait_for_ready=True)
                    self._names.append(plan.name)

    async def keep_watching(self):
        while True:
            await asyncio.to_thread(self._note_results, self._names[-2:])
            await asyncio.sleep(0.25)

    def audit(self, report):
        self._note_results(self._names)
        ledgers = [self._store.ledger(name) for name in self._names]
        report.claim(
            all(ledger.finished and not ledger.rulings for ledger in ledgers),
            f"all {len(ledgers)} tournaments finished, with no ruling",
        )
        slots = Counter(
            (name, result.round, result.slot)
            for name in self._names
            for result in self._reader.results(name)
        )
        twice = [slot for slot, count in slots.items() if count > 1]
        report.claim(bool(slots) and not twice, f"of {len(slots)} slots, {twice or 0} played twice")
        gone = self._counted.keys() - slots.keys()
        report.claim(
            not self._changed | gone,
            f"of {len(self._counted)} finished results, {len(self._changed | gone)} changed",
        )

    def _note_results(self, names):
        for name in names:
            record = self._store.load(name)
            results = [r for r in self._reader.results(name) if r.round <= len(record.rounds)]
            for tie in record.ledger(results).ties:
                for slot, result in tie.results.items():
                    if self._counted.setdefault((name, tie.round, slot), result) != result:
                        self._changed.add((name, tie.round, slot))
