"""One contest with its page: who may ask what, uploads, prints and guests.

Its server is started again, in public or in private, as a test needs it.
"""

import contextlib
import io
import re
import zipfile
from functools import partial
from urllib.parse import urlsplit

import grpc
import pytest
from google.protobuf import json_format, message_factory
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from barpoint_client.channel import Endpoint
from barpoint_server.bots.folders.members import MOST_BYTES
from barpoint_server.store.tokens import hash_of
from barpoint_server.support.vouching import WATCHER, vouch
from barpoint_server.web.app import routes_for
from barpoint_server.web.contest_routes import CALLS
from barpoint_server.web.process import WebConfig
from tests.support.commands import PATIENCE, Shell, wait_until
from tests.support.contest import HEAD, ServedContest, zipped
from tests.support.cup import kill, sql
from tests.support.folders import FIRST_ACTION, needs_sandbox
from tests.support.visitor import Visitor

pytestmark = needs_sandbox

TEXT = f"""{HEAD}sign_up = "code"
code = "secret-sesame"
max_decisions = 10
marks.matches = 2
limits.upload_size = "4M"
baselines.novice = "cmd:while read -r line; do echo 0; done # secret-baseline"
"""
# It passes its trial, which is against greedy, and falls at its second decision against others.
OWLS = """\
SOURCE = "secret-code"

class Bot:
    decisions = 0

    def choose(self, prompt):
        print("secret-print", prompt.seq)
        self.decisions += 1
        if self.decisions > 1 and prompt.opponent.name == "foxes":
            raise KeyError("secret-traceback")
        return 0
"""
FOXES = r"""while read -r line; do
  seq=${line#*'"seq":'}
  case $line in *'"seq":'*) echo "at ${seq%%,*}" >&2; esac
  echo 0
done
"""


class Course(ServedContest):
    """The owls have secrets, the foxes are their rivals, and the moles' token is revoked."""

    def __init__(self, shell):
        super().__init__(shell, TEXT, least_matches=3)
        self.web, self.private = urlsplit(self.url).netloc, False
        self.pages = {"host": Visitor(self.url).sign_in("host")}
        for team in ("owls", "foxes", "moles"):
            self.sign_up(team)
        self.digest = self.upload("owls", OWLS.encode(), "bot.py", note="secret-note")["digest"]
        self.upload("foxes", shell_bot(FOXES), "bot.zip")
        assert self.statuses("owls") == self.statuses("foxes") == ["active"]
        self.pages["host"].post("call/RevokeBots", {"names": ["moles"]})
        self.rule(extend={"until": "2100-01-01T00:00:00Z"}, reason="secret-reason")
        self.at_rest(3)
        self.number, (self.crash,) = self.challenge("owls", "foxes")

    def sign_up(self, team):
        page = self.pages[team] = Visitor(self.url)
        self.tokens[team] = page.post("sign-up", {"name": team, "code": "secret-sesame"})["token"]
        return page

    def upload(self, team, data, name, status=200, note="", **headers):
        headers["barpoint-private"] = f"message={note}"
        return self.pages[team].post(f"upload?name={name}", data, status, **headers)

    def rule(self, **ruling):
        self.pages["host"].post("call/AddContestRuling", {"ruling": ruling})

    def challenge(self, team, opponent):
        """Its number and its matches, once they are played."""
        number = self.call("CreateChallenge", team, opponent=opponent).number
        wait_until(lambda: self.call("GetChallenge", team, number=number).over, seconds=0.1)
        return number, self.call("GetChallenge", team, number=number).match_ids

    def restart(self, private):
        kill(self.shell, self.process)
        wait_until(lambda: _is_free(self.web), "the page to end")
        self.start(*["--private"] * private)
        self.private = private

    def state(self):
        """All that a caller could change."""
        tables = "entrants contest_rulings code versions choices tournaments rulings sessions"
        found = {table: sql(self.shell, f"SELECT * FROM {table}") for table in tables.split()}
        challenges = sql(self.shell, "SELECT count(*) FROM challenges")
        return found, challenges, sql(self.shell, "SELECT id FROM matches WHERE version_0 = 0")


def _is_free(address):
    with contextlib.suppress(OSError):
        Visitor(f"http://{address}").ask("GET", "/")
        return False
    return True


def shell_bot(script):
    return zipped([("bot.toml", "run = 'cmd:sh bot.sh'\n"), ("bot.sh", script)])


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    with contextlib.closing(Shell(tmp_path_factory.mktemp("course"))) as shell:
        yield Course(shell)


@pytest.fixture
def host(course):
    return course.pages["host"]


# Uploads


def test_a_wrong_upload_is_told_why_and_stores_nothing(course):
    before = course.state()
    assert "4M" in course.upload("foxes", bytes(5 * 2**20), "bot.zip", 400)
    never_sent = {"content-length": str(MOST_BYTES + 1)}
    assert "4M" in course.upload("foxes", None, "bot.zip", 400, **never_sent)
    assert "cannot be an upload's name" in course.upload("foxes", b"pass", "", 400)
    assert "zip" in course.upload("foxes", b"no archive", "bot.zip", 400)
    assert "256" in course.upload("foxes", b"pass", "bot.py", 400, note="x" * 300)
    assert "length" in course.upload("foxes", iter([b"pass"]), "bot.py", 411)
    assert course.state() == before


def test_an_upload_that_is_cut_stores_nothing_and_frees_its_place(course):
    before, half = course.state(), {"content-length": "100"}
    for _ in range(20):  # more than may be under way at once
        course.pages["foxes"].begin("POST", "/api/upload?name=bot.py", b"pass", **half).close()

    def send_again():
        return course.pages["foxes"].ask("POST", "/api/upload?name=bot.zip", shell_bot(FOXES))

    wait_until(lambda: send_again().status == 200, "a place")
    assert course.state()[0]["versions"] == before[0]["versions"]


def test_a_team_that_may_not_upload_hears_why_although_it_was_still_sending(course):
    course.sign_up("hares")
    course.rule(withdraw={"bot": "hares"})
    for _ in range(5):
        assert "withdrawn" in course.upload("hares", bytes(3 * 2**20), "bot.zip", 409)


def test_wrong_codes_are_counted_by_the_visitors_address(course):
    guesser, wrong = Visitor(course.url), {"name": "bats", "code": "guess"}
    for _ in range(20):
        guesser.post("sign-up", wrong, 403)
    assert "too many wrong codes" in guesser.post("sign-up", wrong, 429)
    assert "that code is wrong" in Visitor(course.url).post("sign-up", wrong, 403)


# Prints


@pytest.mark.parametrize(("team", "word"), [("owls", "secret-print"), ("foxes", "at")])
def test_each_print_is_beside_its_own_decision_in_batches_and_live(course, host, team, word):
    def printed(match_id):
        (log,) = course.pages[team].post("call/GetLogs", {"match_id": match_id})["logs"]
        return log["text"] and log

    played = host.get("matches", bot=team, ending="finished")["matches"]
    played = [each["match_id"] for each in played if "contest" in each["started"]]
    assert course.crash in played
    for match_id in played:
        events = [entry["event"] for entry in host.get(f"matches/{match_id}")["entries"]]
        seat = events[0]["match_started"]["bots"].index(team)
        acted = [e for e in events if e.get("acted", {}).get("seat") == seat]
        wanted = [e["seq"] - 1 for e in acted if not e["acted"]["by_referee"]]
        crashed = team == "owls" and "CRASHED" in events[-1]["match_ended"]["ending"]
        wanted += [events[-3]["seq"]] * crashed
        log = wait_until(partial(printed, match_id), "its output, which is stored apart", 0.1)
        parts = [(part["seq"], part["text"]) for part in log["decisions"]]
        assert [(seq, text.split("\n")[0]) for seq, text in parts] == [
            (seq, f"{word} {seq}") for seq in wanted
        ]
        assert ["Traceback" in text for _, text in parts[-1:]] == [crashed]
        assert log["text"] == "".join(text for _, text in parts)
    logs = course.pages[team].post("call/GetLogs")["logs"]
    assert (word in logs[0]["text"], "after event" in str(logs)) == (True, False)


# Guests


def test_a_guest_plays_a_teams_sandbox_and_holds_up_no_challenge_or_ladder(course, host):
    idle, quick = (Visitor(course.url, authorization="Bearer host") for _ in range(2))
    listed = {each["name"]: each["kind"] for each in idle.get("opponents")["opponents"]}
    assert (listed["novice"], listed["foxes"], "moles" in listed) == ("baseline", "team", False)
    ids = [idle.sit("foxes"), quick.sit("novice")]
    waiting = idle.decision()
    course.sign_up("voles"), course.upload("voles", shell_bot(FIRST_ACTION), "bot.zip")
    number = course.call("CreateChallenge", "foxes", opponent="novice").number
    quick.play(10)
    wait_until(lambda: course.call("GetChallenge", "foxes", number=number).over, seconds=0.1)
    (played,) = course.call("GetChallenge", "foxes", number=number).match_ids
    assert course.call("GetLogs", "foxes", match_id=played).logs[0].text  # not in the guest's log
    assert course.statuses("voles") == ["active"]
    course.ladder(lambda it: any(b["name"] == "voles" and b["settled"] for b in it["bots"]))

    assert idle.decision()["seq"] == waiting["seq"]
    idle.play(10)
    for match in (host.get(f"matches/{match_id}") for match_id in ids):
        ended = match["entries"][-1]["event"]["match_ended"]
        assert (match["check"]["ok"], ended["ending"]) == (True, "ENDING_MAX_DECISIONS")
    assert course.call("GetLogs", "foxes", match_id="last").logs[0].match_id not in ids
    for official, listed in {"": True, "1": False}.items():
        assert (ids[0] in str(host.get("matches", bot="foxes", official=official))) is listed
    rated = {each["name"] for each in host.get("team", name="foxes")["opponents"]}
    assert set() < rated <= {"novice", "owls", "voles"}


# Errors and luck


def test_only_the_host_sees_errors_and_luck_until_the_file_allows_them(course, host):
    path, team = f"matches/{course.crash}/analysis", course.pages["foxes"]
    assert host.get(path) == {"analysis": None, "can_judge": True}
    judged = host.get(path, now=1)
    assert judged["analysis"]["findings"]

    assert team.get(path) == {"analysis": None, "can_judge": False}
    assert team.ask("GET", f"/api/{path}?now=1").status == 403

    course.shell.write("contest.toml", f"analysis = true\n{TEXT}")
    wait_until(lambda: team.get(path) == judged, "the edit", 0.1)


# Who may ask what

WATCH, TEAM, OWLS_ONLY, HOST = "a watcher", "any team", "the owls", "the host"
ROUTES = {  # each with whom it is for, and what they get
    "GET /api/session": ("anyone", 200),
    "POST /api/sign-in": ("anyone", 401),
    "POST /api/sign-up": ("anyone", 403),
    "POST /api/sign-out": ("anyone", 200),
    **dict.fromkeys(
        (
            f"GET /api/{path}"
            for path in (
                *("index", "live", "matches", "matches/{id}", "matches/{id}/events"),
                *("matches/{id}/log", "contest", "team", "starters/{name}.zip"),
                *("matches/{id}/analysis", "opponents", "seat"),
            )
        ),
        (WATCH, 200),
    ),
    "GET /api/standings": (WATCH, 404),
    "GET /api/progress": (WATCH, 404),
    "POST /api/seat/take": (WATCH, 409),
    "POST /api/seat/answer": (WATCH, 404),
    "POST /api/upload": (TEAM, 400),
    "POST /api/call/{method}": (TEAM, 404),
    "GET /api/host": (HOST, 403),
    "GET /api/host/marks.csv": (HOST, 403),
    "GET /api/host/code/{digest}.zip": (HOST, 403),
}
METHODS = {
    **dict.fromkeys(("Check", "Watch", "ServerReflectionInfo"), ("anyone", "OK")),
    "List": ("anyone", "UNIMPLEMENTED"),
    "Join": ("anyone", "PERMISSION_DENIED"),
    "Play": ("a player", "UNAUTHENTICATED"),  # its hello has the owls' name
    **dict.fromkeys(("ListMatches", "GetMatch", "WatchMatch", "WatchMatches"), (WATCH, "OK")),
    **dict.fromkeys(("GetContest", "GetLadder", "GetTeam", "ListOpponents"), (WATCH, "OK")),
    "GetStandings": (WATCH, "NOT_FOUND"),
    "CreateGuestMatch": (WATCH, "FAILED_PRECONDITION"),
    **dict.fromkeys(
        ("Submit", "ListSubmissions", "Activate", "GetLogs", "CreateChallenge", "GetChallenge"),
        (OWLS_ONLY, "PERMISSION_DENIED"),
    ),
    **dict.fromkeys(
        (
            *("AddContestRuling", "GetCode", "GetMarks", "CreateMatch", "AbortMatch"),
            *("CreateTournament", "GetProgress", "AddRuling", "Supervise", "AddBots"),
            *("ListBots", "RevokeBots"),
        ),
        (HOST, "UNAUTHENTICATED"),
    ),
}


def methods_of(channel):
    """Of every service that the server says it has."""
    asked = [reflection_pb2.ServerReflectionRequest(list_services="")]
    (reply,) = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo(iter(asked))
    pool = health_pb2.DESCRIPTOR.pool
    services = [pool.FindServiceByName(each.name) for each in reply.list_services_response.service]
    return {method.name: method for service in services for method in service.methods}


def fields_for(method, course):
    """What would do harm, or tell a secret, if the call were let through."""
    fields = {
        "team": "owls",
        "version": 1,
        "number": course.number,
        "digest": course.digest,
        "match_id": course.crash,
        "name": "bats",
        "names": ["owls"],
        "bot": "bats",
        "file_name": "bot.py",
        "size": 4,
        "data": "cGFzcw==",
        "tournament": "cup",
        "variant": "grasshopper",
        "bots": ["a", "b"],
        "hello": {"name": "owls"},
        "list_services": "",
    }
    fields |= {
        "AddContestRuling": {"ruling": {"withdraw": {"bot": "owls"}}},
        "AddBots": {"names": ["bats"]},
        "CreateChallenge": {"opponent": "novice"},
        "ListMatches": {"bot": "owls", "tournament": ""},
    }.get(method.name, {})
    return {key: fields[key] for key in method.input_type.fields_by_name if key in fields}


def call(channel, method, token, fields):
    """The status, and the first response or else the details."""
    request = json_format.ParseDict(fields, message_factory.GetMessageClass(method.input_type)())
    stub = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")
    metadata = [("authorization", f"Bearer {token}")] if token else []
    replies = stub(iter([request.SerializeToString()]), PATIENCE, metadata)
    try:
        return "OK", next(replies).decode(errors="replace")
    except grpc.RpcError as error:
        return error.code().name, error.details()
    finally:
        replies.cancel()


def walk_methods(course, answers):
    forged = [vouch(key, claim) for key in ("", "forged") for claim in (hash_of("host"), WATCHER)]
    strangers = ["", course.tokens["moles"], hash_of("host"), WATCHER, *forged]
    with Endpoint(course.address).channel() as channel:
        methods = methods_of(channel)
        assert methods.keys() == METHODS.keys()
        for name, (whom, outcome) in METHODS.items():
            for token in (course.tokens["foxes"], *strangers):
                is_open = whom == "anyone" or (whom == WATCH and not course.private)
                wanted = outcome if is_open or token not in strangers else "UNAUTHENTICATED"
                if name == "Play" and token not in strangers:
                    continue  # a team plays under its own name, whatever its hello says
                status, text = call(
                    channel, methods[name], token, fields_for(methods[name], course)
                )
                assert status == wanted, (name, token, text)
                answers.append(text)
    return methods


def walk_routes(course, methods, answers):
    with routes_for(WebConfig(str(course.shell.folder / "barpoint.db"))) as routes:
        served = {f"{min(route.methods)} {route.path}" for route in routes}
    assert served == ROUTES.keys()
    parts = {"id": course.crash, "name": "python-bot", "method": "Play", "digest": course.digest}
    asks = [(*key.format(**parts).split(), {}, *outcome) for key, outcome in ROUTES.items()]
    for name in CALLS:
        status = 200 if METHODS[name][0] == WATCH else 403
        asks.append(("POST", f"/api/call/{name}", fields_for(methods[name], course), TEAM, status))
    for team in (None, "foxes", "moles"):
        for as_cookie in (False, True) if team else (False,):
            for verb, path, body, whom, status in asks:
                visitor = Visitor(course.url)
                if as_cookie and path != "/api/sign-out":  # which may end the session
                    visitor.cookies = dict(course.pages[team].cookies)
                elif team:
                    visitor.headers["authorization"] = f"Bearer {course.tokens[team]}"
                is_open = whom == "anyone" or (whom == WATCH and not course.private)
                query = "?tournament=cup" if status == 404 else "?name=owls" * (verb == "GET")
                response = visitor.ask(verb, path + query, body if verb == "POST" else None)
                wanted = status if is_open or team == "foxes" else 401
                assert response.status == wanted, (path, team, as_cookie, response.text)
                answers.append(response.text)


def walk(course, host):
    before, answers = course.state(), []
    walk_routes(course, walk_methods(course, answers), answers)
    assert course.state() == before
    assert re.findall(r".{0,60}secret-\w+", "\n".join(answers)) == []
    assert not any(token in text for token in course.tokens.values() for text in answers)

    # The secrets are there, for those whose they are.
    owls, code = course.pages["owls"], host.ask("GET", f"/api/host/code/{course.digest}.zip")
    told = [owls.post("call/GetLogs", {"match_id": course.crash}), host.get("host")]
    told.append(zipfile.ZipFile(io.BytesIO(code.data)).read("bot.py"))
    found = set(re.findall(r"secret-(\w+)", str(told)))
    assert found >= {"print", "traceback", "note", "reason", "code"}


def test_every_route_and_call_with_no_token_a_rivals_and_a_revoked_one(course, host):
    if course.private:
        course.restart(private=False)
    walk(course, host)


def test_the_same_in_private_after_a_restart_which_ends_a_guests_match_and_no_session(course, host):
    guest = Visitor(course.url, authorization="Bearer host")
    match_id = guest.sit("novice")
    guest.decision()
    course.restart(private=True)
    assert guest.get("seat")["match_id"] is None
    last = wait_until(
        lambda: host.get(f"matches/{match_id}")["entries"][-1]["event"].get("match_ended")
    )
    assert "the server was restarted" in str(last)
    walk(course, host)
