"""Signing in and out, and whose requests the page takes."""

import pytest

from barpoint_referee.errors import InputError
from barpoint_server.store.database import Database
from barpoint_server.store.sessions import Sessions
from barpoint_server.store.tokens import Tokens
from barpoint_server.support.listening import Address, ListenConfig
from barpoint_server.web import session_routes, visitors
from barpoint_server.web.app import routes_for
from barpoint_server.web.exchange import MOST_BODY_BYTES
from barpoint_server.web.hosts import fault_in_host, fault_in_origin, read_host
from barpoint_server.web.process import PageSocket, WebConfig, web_config
from tests.server.web.support import start_view
from tests.support.host import new_name
from tests.support.visitor import Visitor, showing

PROXY = "contest.example.org"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    location = str(tmp_path_factory.mktemp("sessions") / "barpoint.db")
    with Database(location, create=True, durable=False) as database:
        yield database


@pytest.fixture(scope="module")
def url(stored):
    with showing(stored, private=True, admin_token="host", hosts=[PROXY]) as made:
        yield made


@pytest.fixture
def visitor(url):
    return Visitor(url)


@pytest.fixture
def team(stored):
    return Tokens(stored).add([new_name()])[0]


@pytest.mark.parametrize(("origin", "secure"), [(f"http://{PROXY}", 0), (f"https://{PROXY}", 1)])
def test_the_cookie_is_not_the_token_and_no_script_or_other_site_gets_it(visitor, origin, secure):
    response = visitor.ask("POST", "/api/sign-in", {"token": "host"}, origin=origin)
    pair, *attributes = response.headers["set-cookie"].lower().split("; ")
    assert {"httponly", "samesite=strict"} <= set(attributes)
    assert attributes.count("secure") == secure
    assert pair.startswith(f"barpoint_session_{visitor.host.partition(':')[2]}=")
    assert visitor.get("session")["host"]
    (cookie,) = visitor.cookies.values()
    assert visitor.ask("GET", "/api/index", authorization=f"Bearer {cookie}").status == 401


def test_a_page_in_clear_beyond_loopback_takes_tokens_only_through_https(stored):
    beyond = PageSocket(None, Address("0.0.0.0", 8080), tls=False)
    assert web_config("", ListenConfig(insecure=True), beyond, "").takes_tokens
    assert not web_config("", ListenConfig(), beyond, "").takes_tokens
    with showing(stored, admin_token="host", hosts=[PROXY], takes_tokens=False) as url:
        visitor = Visitor(url)
        assert visitor.get("session")["needs_https"]
        assert not Visitor(url, authorization="Bearer host").get("session")["host"]
        for path in ("sign-in", "sign-up"):
            assert "--tls-cert" in visitor.post(path, {"token": "host"}, 403)
        assert visitor.post("sign-in", {"token": "host"}, origin=f"https://{PROXY}")["host"]


@pytest.mark.parametrize("path", ["sign-out", "sign-in"])
def test_signing_out_or_in_again_kills_the_old_cookie(visitor, team, path):
    old = dict(visitor.sign_in("host").cookies)
    visitor.post(path, {"token": team.token})
    assert visitor.get("session")["team"] == (team.name if path == "sign-in" else None)
    visitor.cookies = old
    assert "private" in visitor.get("index", 401)


def test_a_revoked_token_ends_its_sessions_and_a_new_one_does_not_revive_them(
    stored, visitor, team
):
    visitor.sign_in(f" export BARPOINT_TOKEN='{team.token}'\n").get("index")
    Tokens(stored).revoke([team.name])
    stranger = Visitor(f"http://{visitor.host}")
    stranger.cookies = dict.fromkeys(visitor.cookies, "made-up")
    assert visitor.get("session")["team"] is stranger.get("session")["team"] is None
    (new,) = Tokens(stored).add([team.name])
    visitor.get("index", 401)
    assert "revoked" in visitor.post("sign-in", {"token": team.token}, 401)
    assert visitor.sign_in(new.token).get("session")["team"] == team.name


def test_released_programs_still_get_in_and_a_proxys_password_is_ignored(url, team):
    basic = {"authorization": "Basic YW5uOnB3"}
    for visitor in (
        Visitor(url, authorization=f"bearer {team.token}"),
        Visitor(url, cookie=f"barpoint_token={team.token}"),
        Visitor(url, cookie=f"barpoint_token={team.token}", **basic),
        Visitor(url, **basic).sign_in(team.token),
    ):
        assert visitor.get("session")["team"] == team.name
    Visitor(url, **basic).get("index", 401)
    released = Visitor(url)
    released.cookies["barpoint_token"] = team.token
    released.post("sign-out")
    assert released.cookies == {}


@pytest.mark.parametrize(
    ("limit", "path", "token", "status", "words"),
    [
        ("SIGN_INS_A_MINUTE", "sign-in", "host", 200, "too many sign-ins"),
        ("SIGN_UPS_A_MINUTE", "sign-up", None, 409, "too many sign-ups"),
    ],
)
def test_attempts_are_limited_for_each_address(url, monkeypatch, limit, path, token, status, words):
    monkeypatch.setattr(session_routes, limit, 2)
    visitor, body = Visitor(url), {"token": token} if token else {}
    for _ in range(2):
        visitor.post(path, body, status)
    assert words in visitor.post(path, body and {"token": "host"}, 429)
    Visitor(url).post(path, body, status)


def test_guesses_by_any_way_lock_out_the_hosts_token_and_no_teams(visitor, team, monkeypatch):
    def index(**headers):
        return visitor.ask("GET", "/api/index", **headers).status

    monkeypatch.setattr(visitors, "WRONG_TOKENS_A_MINUTE", 3)
    assert [index(authorization="Bearer old") for _ in range(5)] == [401] * 5
    assert (index(cookie="barpoint_token=guess"), index(authorization="Bearer host")) == (401, 200)
    visitor.post("sign-in", {"token": "another"}, 401)
    assert index(authorization="Bearer host") == index(authorization="Bearer wrong") == 429
    assert "too many wrong tokens" in visitor.post("sign-in", {"token": "host"}, 429)
    visitor.sign_in(team.token)


def test_a_made_up_session_takes_no_write_lock(stored):
    with stored.writing():
        Sessions(stored).end("made-up")


def test_every_write_must_come_from_the_page_itself(stored, visitor):
    with routes_for(WebConfig(stored.location)) as routes:
        paths = [route.path.format(method="AddBots") for route in routes if "POST" in route.methods]
    assert len(paths) > 5
    visitor.sign_in("host")
    others = None, "null", "http://127.0.0.1:1", f"https://{PROXY}.other.example"
    for path in paths:
        for origin in others:
            response = visitor.ask("POST", path, {}, origin=origin)
            assert (response.status, "a write" in response.text) == (403, True), (path, origin)
    assert visitor.get("session")["host"]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("sign-in", b"", 400),
        ("sign-in", b"[]", 400),
        ("sign-in", b"\xff{", 400),
        ("sign-in", b"[" * 100_000, 400),
        ("sign-in", b" " * MOST_BODY_BYTES + b"{}", 413),
        ("sign-in", {"token": None}, 401),
        ("sign-in", {"token": "\ud800"}, 401),
        ("sign-up", {"name": 7}, 400),
        ("sign-up", {"name": "\ud800"}, 400),
        ("sign-up", {"\ud800": ""}, 400),
        ("seat/take", {"points": -1}, 400),
        ("seat/take", b'{"points": Infinity}', 400),
        ("seat/answer", {"index": 0, "action": "roll"}, 400),
        ("call/AddContestRuling", {"ruling": []}, 409),
        ("call/AddContestRuling", {"ruling": {"at": 7}}, 400),
        ("call/AddContestRuling", {"ruling": 7}, 400),
        ("call/Supervise", {}, 404),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_bad_body_is_refused_in_words(url, path, body, status):
    assert Visitor(url, authorization="Bearer host").post(path, body, status)


@pytest.mark.parametrize(
    ("host", "answers"),
    [
        ("localhost:8080", True),
        ("LOCALHOST.", True),
        ("[::1]:8080", True),
        ("cup.localhost", True),
        (f"{PROXY.upper()}:8443", True),
        ("other.example", False),
        ("127.0.0.1.other.example", False),
        ("localhost@other.example", False),
        ("", False),
    ],
)
def test_on_loopback_it_answers_only_to_its_own_names(visitor, host, answers):
    for path in ("/", "/api/session"):
        response = visitor.ask("GET", path, host=host)
        assert (response.status, "--web-host" in response.text[:200]) == (
            (200, False) if answers else (421, True)
        )


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        (" Contest.Example.org ", f"https://{PROXY}"),
        (f"https://{PROXY}/#/ladder", f"https://{PROXY}"),
        (f"{PROXY}:443/", f"https://{PROXY}"),
        (f"{PROXY}:8443", f"https://{PROXY}:8443"),
        ("bücher.example", "https://xn--bcher-kva.example"),
        ("[2001:db8::1]:8443", "https://[2001:db8::1]:8443"),
    ],
)
def test_a_proxys_name_may_be_written_as_people_do(given, origin):
    admitted = [read_host(given)]
    assert fault_in_host(origin.removeprefix("https://"), admitted) == ""
    assert fault_in_origin(origin, "127.0.0.1:8080", admitted) == ""


@pytest.mark.parametrize("given", ["", "*", "a b", "ann@example.org", "[", "a:b"])
def test_what_is_no_name_is_refused(given):
    with pytest.raises(InputError, match="--web-host"):
        read_host(given)


def test_view_admits_a_proxy_and_keeps_its_sessions_out_of_the_database(shell):
    location = shell.folder / "barpoint.db"
    with Database(str(location), create=True, durable=False) as database:
        (team,) = Tokens(database).add(["owls"])
    before = location.read_bytes()
    url = start_view(shell, "--private", "--web-host", f"https://{PROXY}/").url
    visitor = Visitor(url, host=PROXY, origin=f"https://{PROXY}").sign_in(team.token)
    assert visitor.get("session")["team"] == "owls"
    assert "barpoint serve" in visitor.post("call/ListSubmissions", status=409)
    assert b"".join(_contents(location)) == before


def _contents(location):
    """With what is not yet checkpointed."""
    paths = location, location.with_name("barpoint.db-wal")
    return [path.read_bytes() for path in paths if path.exists()]
