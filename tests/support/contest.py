"""Contests: one in a database with no server, and one that `serve` runs."""

import contextlib
import io
import itertools
import json
import zipfile

from barpoint.v1 import contest_pb2, contest_pb2_grpc
from barpoint_client.channel import Endpoint
from barpoint_referee.match.results import result_of
from barpoint_server.contest.api import ContestApi
from barpoint_server.files.contest_file import read_contest_file
from barpoint_server.store.contest import now_ms
from barpoint_server.store.submissions import Verdict
from barpoint_server.store.tokens import Tokens
from barpoint_server.store.writer import Writer
from tests.support.commands import PATIENCE, wait_until
from tests.support.folders import FIRST_ACTION, write_folder
from tests.support.scribe import Scribe

HEAD = 'name = "AI 101"\nvariant = "grasshopper"\n'
# Games are cut short, so that any two bots draw unless one of them gives up.
QUICK = f'{HEAD}sign_up = "open"\nmax_decisions = 8\n'
RESIGNS = "while read -r line; do echo resign; done\n"
HOUR_MS = 3_600_000
_MATCHMAKING = "barpoint_referee.tournament.matchmaking"


def engine(folder, script=FIRST_ACTION, **toml):
    """A bot that is a shell script, since that starts in a moment."""
    lines = "".join(
        f"{key} = '{value}'\n" for key, value in {"run": "cmd:sh bot.sh", **toml}.items()
    )
    return write_folder(folder, {"bot.toml": lines, "bot.sh": script})


def zipped(files):
    """A .zip of pairs of a name, or a ZipInfo, and contents."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files:
            archive.writestr(name, contents)
    return packed.getvalue()


class StoredContest:
    """Its verdicts and results are written down, and not played."""

    def __init__(self, database, folder, text=HEAD, teams=("owls", "foxes")):
        self.api = ContestApi(database)
        self._folder = folder
        self._numbers = itertools.count(1)
        self.edit(text)
        if teams:
            Tokens(database).add(list(teams))

    @property
    def state(self):
        return self.api.cache.state()

    def edit(self, text):
        (path := self._folder / "contest.toml").write_text(text, encoding="utf-8")
        self.api.store.save(read_contest_file(str(path)).plan, contest_pb2.Machine(), {})

    def send(self, team, code, at_ms=None, by_host=False):
        """Returns its version's number."""
        folder = write_folder(self._folder / f"upload-{next(self._numbers)}", {"bot.py": code})
        return self.api.submit(team, folder, "", at_ms or now_ms(), by_host=by_host).version

    def judge(self, team, number, works=True):
        verdict = Verdict(works, "" if works else "it did not build", b"")
        self.api.submissions.save_verdict(self.state.numbered[team, number], verdict)

    def hand_in(self, team, code, works=True, **options):
        self.judge(team, number := self.send(team, code, **options), works)
        return number

    def statuses(self, team):
        return [each.status for each in self.api.versions(team)]

    def rule(self, **ruling):
        return self.api.add_ruling(contest_pb2.ContestRuling(**ruling))

    def record(self, *results, **place):
        """Matches of the active versions, each given as its winner and its loser. Returns ids."""
        state, updates, ids = self.state, [], []
        for winner, loser in results:
            ids.append(f"m{next(self._numbers):05}")
            for bots in ((winner, loser), (loser, winner)):  # until the loser is the first to act
                versions = tuple(state.active[bot].number for bot in bots)
                scribe = Scribe(ids[-1], bots, terms=state.plan.terms, versions=versions, **place)
                played = [scribe.start(), scribe.resign()]
                if bots[result_of(scribe.match).winner] == winner:
                    updates.append(played)
                    break
        with contextlib.closing(Writer(self.api.database, served=True)) as writer:
            for step in zip(*updates, strict=True):
                assert writer.commit(step) == set()
        return ids

    def ladder(self):
        self.api.cache.refit()
        return {bot["name"]: bot for bot in self.api.ladder()["bots"]}


class ServedContest:
    """`barpoint serve --contest`, whose ladder rests after a few matches of each version."""

    def __init__(self, shell, text, *flags, db="barpoint.db", least_matches=4):
        self.shell = shell
        self.tokens = {}
        self.db = "--db", db
        self._flags = "--contest", "contest.toml", *self.db, *flags
        self._patched = {
            f"{_MATCHMAKING}.LEAST_MATCHES": least_matches,
            f"{_MATCHMAKING}.MOST_MATCHES": least_matches,
            "barpoint_server.contest.machine.PROGRAMS": ("python3", "gcc"),
            "barpoint_server.store.leases.EXPIRY_SECONDS": 1.5,
        }
        self.address = self.web = "127.0.0.1:0"
        shell.write("contest.toml", text)
        self.start()

    def start(self, *flags):
        environment = {"BARPOINT_ADMIN_TOKEN": "host"}
        options = {"listen": self.address, "patched": self._patched, "env": environment}
        self.process = self.shell.serve(*self._flags, *flags, web=self.web, **options)
        self.address, self.url = self.process.address, self.process.url

    def join(self, *names):
        for name in names:
            self.tokens[name] = self.call("Join", "", name=name).token

    def flags(self, team):
        """For a command of that team's, or of the host's."""
        return "--server", self.address, "--token", self.tokens.get(team, team)

    def call(self, method, team="host", requests=None, **fields):
        endpoint = Endpoint(self.address, self.tokens.get(team, team))
        with endpoint.channel() as channel:
            request = requests or getattr(contest_pb2, f"{method}Request")(**fields)
            call = getattr(contest_pb2_grpc.ContestServiceStub(channel), method)
            reply = call(request, PATIENCE, endpoint.metadata)
            return list(reply) if method == "GetCode" else reply

    def send(self, team, data, name="bot.zip", **fields):
        """Returns its version as it was acknowledged."""
        first = contest_pb2.SubmitRequest(file_name=name, **{"size": len(data), **fields})
        parts = [data[at : at + 2**18] for at in range(0, len(data), 2**18)]
        requests = [first, *(contest_pb2.SubmitRequest(data=part) for part in parts)]
        return self.call("Submit", team, iter(requests)).submission

    def hand_in(self, team, script=FIRST_ACTION, **toml):
        folder = engine(self.shell.folder / "sent" / team, script, **toml)
        return self.send(team, zipped((path.name, path.read_bytes()) for path in folder.iterdir()))

    def statuses(self, team):
        """Once no version waits."""

        def settled():
            found = [each.status for each in self.call("ListSubmissions", team).submissions]
            return "waiting" not in found and found

        return wait_until(settled, "the verdicts", 0.1)

    def ladder(self, until=lambda ladder: True):
        def read():
            ladder = json.loads(self.call("GetLadder").json)
            return until(ladder) and ladder

        return wait_until(read, "the ladder", 0.1)

    def at_rest(self, count):
        """The ladder by name, once it has this many bots and they have all settled."""
        bots = self.ladder(lambda it: [bot["settled"] for bot in it["bots"]] == [True] * count)
        return {bot["name"]: bot for bot in bots["bots"]}

    def finished(self):
        return self.ladder(lambda ladder: ladder["status"] == "finished")
