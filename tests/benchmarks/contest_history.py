"""A contest that is under way, with its rows written directly. Its matches have no moves."""

import itertools
import random

from barpoint.v1 import contest_pb2, game_pb2
from barpoint.v1.event_pb2 import Event
from barpoint.v1.tournament_pb2 import Entrant
from barpoint_referee.contest.plan import UPLOADED
from barpoint_referee.match.terms import Lineup, announcement
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_server.contest.code import read_upload
from barpoint_server.files.contest_file import read_contest_file
from barpoint_server.store import schema
from barpoint_server.store.contest import ContestStore, choose_version, insert_code, insert_version
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import add_tokens
from barpoint_server.store.tournaments import Tournaments
from tests.soak.contest_uploads import PYTHON
from tests.support.folders import write_folder

_FILE = """
name = "Bench"
variant = "grasshopper"
clock = "move=1s"

[baselines]
novice = "random"
coach = "greedy"
"""
_BASELINES = {"novice": 0, "coach": 500}  # with their Elo
_A_MEETING = 4  # matches: the fewest that the ladder picks, which gives a fit the most pairs
_SETTLING_ROUNDS = 101  # 400 matches settle any version, and the last round may be cut short
_END_SEQ = 70

_THINKING = """
import time
choose_at_once = choose

def choose(prompt):
    done_at = time.monotonic() + {seconds}
    while time.monotonic() < done_at:
        pass
    return choose_at_once(prompt)
"""


def write_bot(folder, slip, think_seconds):
    """It plays at random in `slip` percent of its decisions, and spins while it thinks."""
    text = PYTHON.replace("SLIP", str(slip)) + _THINKING.format(seconds=think_seconds)
    return write_folder(folder, {"bot.py": f"{text}# {folder.name}\n"})


class History:
    """It writes contest.toml and barpoint.db into a new folder. Each team has one version."""

    def __init__(self, folder, teams, think_seconds=0, *, with_ends=False):
        """`with_ends` stores each match's first and last events, which lists are made of."""
        self._with_ends = with_ends
        self._chance = random.Random(0)
        self._path = str(folder / "barpoint.db")
        self._teams = [f"team-{number}" for number in range(teams)]
        self._elos = _BASELINES | {team: self._chance.gauss(300, 200) for team in self._teams}
        self._versions = dict.fromkeys(_BASELINES, 1)
        write_folder(folder, {"contest.toml": _FILE})
        self._plan = plan = read_contest_file(str(folder / "contest.toml")).plan
        bots = (write_bot(folder / f"bot-{slip}", slip, think_seconds) for slip in (10, 40, 70))
        self._uploads = [read_upload(bot, "", 0) for bot in bots]
        with Database(self._path, create=True) as database:
            ContestStore(database).save(plan, contest_pb2.Machine(), {})
            with database.writing() as connection:
                add_tokens(connection, self._teams)
                for upload in self._uploads:
                    insert_code(connection, upload.digest, upload.archive)
                self._add_versions(connection, self._teams)

    def play(self, versions, matches):
        """Until the teams have so many of each in all. The last versions are then settled."""
        numbers = range(1, matches + 1)
        with Database(self._path) as database, database.writing() as connection:
            results = self._results(connection, versions - len(self._teams), matches)
            rows = itertools.starmap(self._row, zip(numbers, results, strict=False))
            self._insert(connection, rows)

    def hold_a_round_robin(self, name, teams, after):
        """Of the first so many teams, who meet twice. Its matches' numbers come `after` this."""
        bots = [Entrant(name=team, spec=UPLOADED) for team in self._teams[:teams]]
        plan = self._plan.between(bots, name=name, matches=2)
        with Database(self._path) as database:
            tournaments = Tournaments(database)
            tournaments.add(plan)
            tournaments.add_rounds(name, next_rounds(tournaments.ledger(name)), 0, "")
            ledger = tournaments.ledger(name)
            rows = (
                self._row(number, (each.bots, self._first_wins(each.bots)))
                | {"tournament": name, "round": each.round, "slot": each.slot}
                | {"version_0": 0, "version_1": 0}
                for number, each in enumerate(
                    (each for tie in ledger.ties for each in ledger.due(tie)), start=after + 1
                )
            )
            with database.writing() as connection:
                self._insert(connection, rows)
            tournaments.finish(name, 0, "")
            tournaments.save_subtotals(name)

    def _insert(self, connection, rows):
        while batch := list(itertools.islice(rows, 10_000)):
            connection.execute(schema.matches.insert(), batch)
            ends = [{"match": row["number"], "seq": n} for row in batch for n in (1, _END_SEQ)]
            connection.execute(schema.feed.insert(), ends)
            if self._with_ends:
                bodies = (event.SerializeToString() for row in batch for event in self._ends(row))
                events = [end | {"body": body} for end, body in zip(ends, bodies, strict=True)]
                connection.execute(schema.events.insert(), events)

    def _ends(self, row):
        versions = () if row["tournament"] else (row["version_0"], row["version_1"])
        place = {key: row[key] for key in ("tournament", "round", "slot")}
        lineup = Lineup((row["bot_0"], row["bot_1"]), versions=versions, **place)
        common = {"match_id": row["id"], "at": {"seconds": 1_800_000_000 + row["number"]}}
        ended = {"result": row["result"], "ending": row["ending"], "score": [1, 0]}
        yield Event(seq=1, match_started=announcement(self._plan.terms, lineup, "0" * 64), **common)
        yield Event(seq=_END_SEQ, match_ended=ended, **common)

    def _first_wins(self, bots):
        return self._chance.random() < 1 / (
            1 + 10 ** ((self._elos[bots[1]] - self._elos[bots[0]]) / 400)
        )

    def renew(self, teams):
        """Give so many a new version. A server may be running."""
        with Database(self._path) as database, database.writing() as connection:
            self._add_versions(connection, self._teams[:teams])

    def _add_versions(self, connection, teams):
        for team in teams:
            digest = self._chance.choice(self._uploads).digest
            self._versions[team] = insert_version(connection, team, digest, "", 0, works=True)
            choose_version(connection, team, self._versions[team], 0)
            self._elos[team] += self._chance.gauss(20, 60)

    def _results(self, connection, new_versions, matches):
        """In each round, every bot meets one of about its strength, as it then is."""
        chance, elos = self._chance, self._elos
        rounds = matches // (len(elos) // 2 * _A_MEETING) - _SETTLING_ROUNDS
        uploaders = chance.choices(self._teams, k=new_versions)
        for number in itertools.count():
            if number < rounds:
                self._add_versions(connection, uploaders[number::rounds])
            order = sorted(elos, key=lambda bot: chance.gauss(elos[bot], 150))
            for one, other in zip(order[::2], order[1::2], strict=True):
                for bots in [(one, other), (other, one)] * (_A_MEETING // 2):
                    yield bots, self._first_wins(bots)

    def _row(self, number, result):
        bots, first_wins = result
        return {
            "number": number,
            "id": self._chance.randbytes(6).hex(),
            "secret": self._chance.randbytes(32),
            "served": True,
            "variant": "grasshopper",
            **dict.fromkeys(("owner", "tournament"), ""),
            **dict.fromkeys(("round", "slot", "pair"), 0),
            **{f"bot_{seat}": bot for seat, bot in enumerate(bots)},
            **{f"version_{seat}": self._versions[bot] for seat, bot in enumerate(bots)},
            "end_seq": _END_SEQ,
            "result": game_pb2.RESULT_WIN_SEAT_0 if first_wins else game_pb2.RESULT_WIN_SEAT_1,
            "ending": game_pb2.ENDING_NORMAL,
        }
