"""Small databases to publish, and ways to change a site afterwards."""

import contextlib
import json
import lzma
import os
from pathlib import Path
from unittest import mock

from barpoint.v1.tournament_pb2 import Entrant, TournamentPlan
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_referee.tournament.plan import read_plan
from barpoint_server.publish.manifest import MANIFEST, digest, read_manifest
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.store.writer import Writer
from tests.support import scribe

FIXTURE = Path(__file__).parents[2] / "fixtures" / "format-6"


def unpack(name, folder):
    (path := folder / f"{name}.db").write_bytes(
        lzma.decompress((FIXTURE / f"{name}.xz").read_bytes())
    )
    return str(path)


def own_dice(match_id, bots, secret=None, **options):
    """A Scribe whose dice no other match has."""
    with mock.patch.object(scribe, "SECRET", secret or os.urandom(32)):
        return scribe.Scribe(match_id, bots, **options)


def commit(writer, *updates):
    for update in updates:
        assert writer.commit([update]) == set()


def play_on_ladder(contest, match_id, bots, end=scribe.Scribe.resign, **place):
    """Between the active versions. With no `end` it is left running."""
    versions = [contest.state.active[bot] for bot in bots]
    numbers = tuple(version.number for version in versions)
    match = own_dice(match_id, bots, terms=contest.state.plan.terms, versions=numbers, **place)
    for seat, version in enumerate(versions):
        match.match.arrive(seat, 0, digest=version.digest)
    match.live.queue_events()
    with contextlib.closing(Writer(contest.api.database, served=True)) as writer:
        commit(writer, match.live.take_update(), *([end(match)] if end else []))


class Cup:
    """A stored tournament, whose matches are m1, m2 and so on."""

    def __init__(self, database, writer, name="cup", specs=("greedy",) * 3, **keys):
        bots = [
            Entrant(name=bot, spec=spec)
            for bot, spec in zip(("ann", "bob", "cy"), specs, strict=True)
        ]
        message = TournamentPlan(name=name, variant="grasshopper", bots=bots, **keys)
        self.name, self.store, self._writer, self._played = name, Tournaments(database), writer, 0
        self.store.add(read_plan(message))
        self._owner = scribe.claim_tournament(database, writer, name)

    def play(self, count, end=scribe.Scribe.resign, **place):
        """The next matches that are due. With no `end` they are left running."""
        for _ in range(count):
            ledger = self.store.ledger(self.name)
            self.store.add_rounds(self.name, next_rounds(ledger), len(ledger.rulings), self._owner)
            ledger = self.store.ledger(self.name)
            due = next(fixture for tie in ledger.ties for fixture in ledger.due(tie))
            self._played += 1
            secret = self.store.load(self.name).dice_secret(due)
            place |= {"tournament": self.name, "round": due.round, "slot": due.slot}
            match = own_dice(f"m{self._played}", due.bots, secret, terms=ledger.terms, **place)
            if end is no_show:
                no_show(match, ledger)
                commit(self._writer, match.start())
            else:
                commit(self._writer, match.start(), *([end(match)] if end else []))

    def finish(self):
        assert self.store.finish(self.name, len(self.store.load(self.name).rulings), self._owner)


def no_show(match, ledger):
    bots = match.match.lineup.bots
    absent = [seat for seat, bot in enumerate(bots) if bot in ledger.failed]
    match.match.no_show(absent, ledger.failure_among(bots))


def read(site, path):
    return json.loads((site / path).read_text("utf-8"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@contextlib.contextmanager
def edited(site, path):
    yield (document := read(site, path))
    (site / path).write_text(json.dumps(document), "utf-8")


def remake_manifest(site):
    """As someone would who hides a change."""
    listed = [path for path in read_manifest(site).files if (site / path).exists()]
    with edited(site, MANIFEST) as manifest:
        manifest["files"] = {path: digest((site / path).read_bytes()) for path in listed}


def hide_match(site, match_id):
    """Leave no file of it, and no line in a list."""
    (site / f"logs/{match_id}.jsonl").unlink()
    (site / f"data/matches/{match_id}.json").unlink()
    with edited(site, "data/matches.json") as listed:
        listed["matches"] = [row for row in listed["matches"] if row[0] != match_id]
    remake_manifest(site)
