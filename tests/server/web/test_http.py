"""The page's server, with no browser."""

import asyncio
import contextlib
import http.client
import json
import os
import signal
import socket
import ssl
from urllib.parse import urlsplit

import pytest

from barpoint_referee.errors import InputError
from barpoint_server.support.listening import ANY_LOOPBACK_PORT, Address, ListenConfig
from barpoint_server.support.tasks import background
from barpoint_server.web.documents import whole_match
from barpoint_server.web.process import keep_page_running, listen_for_page, web_config
from tests.server.web.support import Table, fetch, next_message, page_pid, requesting, start_view
from tests.support.commands import PATIENCE, wait_until
from tests.support.tls import make_certificate

ROUTES = ["index", "live", "matches", "standings?tournament=x"]
ROUTES += [f"matches/last{rest}" for rest in ("", "/events", "/log")]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("matches?ending=sideways", 400, "sideways"),
        ("matches?before=-1", 400, "page"),
        (f"matches?before={'9' * 30}", 400, "page"),
        ("matches?round=x", 400, "round"),
        (f"matches?bot={'x' * 2000}", 400, "name"),
        ("matches/zzz", 404, "no match"),
        ("matches/%00%ff/log", 404, "no match"),
        ("matches/zzz/events", 404, "no match"),
        ("standings?tournament=nope", 404, "nope"),
        ("../../app.py", 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_an_error_that_names_the_cause(host, path, status, words):
    response = fetch(host.url, f"/api/{path}")
    assert response.status == status
    assert words in json.loads(response.text)["error"]


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_nothing_can_be_written(host, method):
    paths = ["/", *(f"/api/{route}" for route in ROUTES)]
    assert {fetch(host.url, path, method).status for path in paths} == {405}


@pytest.mark.parametrize("path", ["/", "/main.js", "/api/index", "/missing"])
def test_every_response_has_the_strict_policy(host, path):
    policy = fetch(host.url, path).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


def test_no_route_tells_a_comment_or_the_dice_secret_before_the_end(host, connect):
    table = Table(host, connect, variant="backgammon", seed="no other match has its secret")
    table.play(3, comment="my plan")
    match = f"/api/matches/{table.id}"

    def told():
        with requesting(host.url, f"{match}/events") as stream:
            entries = json.dumps(next_message(stream, "entries"))
        return [entries, fetch(host.url, match).text, fetch(host.url, f"{match}/log").text]

    with requesting(host.url, "/api/live") as stream:
        early = [json.dumps(next_message(stream, "live")), *told()]
    assert all('"acted"' in text for text in early)
    early.append(fetch(host.url, "/api/matches").text)
    table.resign()
    secret = host.get(table.id).ended.dice_secret
    assert not any("my plan" in text or secret in text for text in early)
    assert all("my plan" in text and secret in text for text in told())


def test_a_log_whose_dice_were_changed_fails_its_check(host, connect):
    table = Table(host, connect, variant="backgammon")
    table.play(4)
    table.resign()
    log = list(host.watch(table.id))
    assert whole_match(log)["check"]["ok"]
    roll = [event for event in log if event.HasField("rolled")][1]
    roll.rolled.dice[0] = roll.rolled.dice[0] % 6 + 1
    check = whole_match(log)["check"]
    assert not check["ok"]
    assert check["fault"].startswith(f"event {roll.seq}:")


def test_a_private_page_beyond_loopback_needs_tls(monkeypatch):
    monkeypatch.setattr(Address, "bind", lambda *_: pytest.fail("it made a socket"))
    with pytest.raises(InputError, match="--tls-cert"):
        listen_for_page("0.0.0.0:0", ListenConfig(private=True))


def test_a_private_page_beyond_loopback_takes_tokens_only_over_tls(host, tmp_path, monkeypatch):
    bind = Address.bind
    monkeypatch.setattr(Address, "bind", lambda _, flag: bind(ANY_LOOPBACK_PORT, flag))
    certificate = make_certificate(tmp_path)
    listening = ListenConfig(tls_cert=certificate.cert, tls_key=certificate.key, private=True)
    listener = listen_for_page("0.0.0.0:0", listening)
    config = web_config(str(host.shell.folder / "barpoint.db"), listening, listener, "the-token")
    address = f"127.0.0.1:{listener.address.port}"

    def status(token):
        trust = ssl.create_default_context(cafile=certificate.ca)
        secure = http.client.HTTPSConnection(address, timeout=PATIENCE, context=trust)
        with contextlib.closing(secure):
            secure.request("GET", "/api/index", headers={"authorization": f"Bearer {token}"})
            return secure.getresponse().status

    def visit():
        assert (status("the-token"), status("another")) == (200, 401)
        with pytest.raises((ConnectionError, http.client.BadStatusLine)):
            fetch(f"http://{address}", "/api/index", authorization="Bearer the-token")

    async def serve():
        async with background(keep_page_running(config, listener)):
            await asyncio.to_thread(visit)

    with listener.socket:
        asyncio.run(serve())
    assert listener.url.startswith("https://")


def test_a_stream_resumes_after_the_last_event_id(host, connect):
    table = Table(host, connect)
    table.resign()
    path = f"/api/matches/{table.id}/events"
    with requesting(host.url, f"{path}?after=1", **{"last-event-id": "3"}) as stream:
        assert next_message(stream, "entries")[0]["event"]["seq"] == 4
        assert next_message(stream, "end") == {}
    assert fetch(host.url, f"{path}?after=x").status == 400


def test_a_private_page_needs_a_token_and_revoking_one_cuts_its_streams(shell):
    bot = f"Bearer {shell.json('bots', 'add', 'ann')['bots'][0]['token']}"
    eager = {
        "barpoint_server.web.match_routes._HEARTBEAT_SECONDS": 0
    }  # when it looks at tokens again
    url = start_view(shell, "--private", patched=eager).url
    admin = f"Bearer {(shell.folder / 'barpoint.db.admin-token').read_text().strip()}"
    for headers in ({}, {"authorization": "Bearer wrong"}, {"cookie": "barpoint_token=%ff"}):
        assert {fetch(url, f"/api/{route}", **headers).status for route in ROUTES} == {401}
    with requesting(url, "/api/live", authorization=bot) as stream:
        assert next_message(stream, "live")["matches"] == []
        shell.run("bots", "revoke", "ann")
        stream.read()  # to its end
    assert fetch(url, "/api/index", authorization=bot).status == 401
    assert fetch(url, "/api/index", authorization=admin).status == 200


@pytest.mark.parametrize("command", [["view"], ["serve", "--listen", "127.0.0.1:0"]], ids=" ".join)
def test_a_busy_port_is_named_in_one_line(host, command):
    busy = urlsplit(host.url).netloc
    (line,) = host.shell.run(*command, "--web", busy, status=2).stderr.splitlines()
    assert busy in line
    assert "--web" in line


def test_ctrl_c_stops_view_quietly_with_a_stream_open(host):
    view = start_view(host.shell)
    with requesting(view.url, "/api/live") as stream:
        next_message(stream, "live")
        view.popen.send_signal(signal.SIGINT)
        assert view.wait() == 130
    assert view.stderr.strip() == ""


def test_the_page_outlives_its_own_crash_and_stays_private_but_ends_with_serve(shell):
    server = shell.serve("--private", patched={"barpoint_server.web.process._RESTART_SECONDS": 0})
    admin = f"Bearer {(shell.folder / 'barpoint.db.admin-token').read_text().strip()}"

    def statuses():
        return [fetch(server.url, "/api/index", authorization=t).status for t in (admin, "")]

    assert statuses() == [200, 401]
    os.kill(page_pid(server), signal.SIGKILL)
    server.logged("the web page stopped")
    assert statuses() == [200, 401]
    server.popen.kill()

    def port_is_closed():
        with contextlib.closing(socket.socket()) as knock:
            return knock.connect_ex(("127.0.0.1", urlsplit(server.url).port)) != 0

    wait_until(port_is_closed, "the page's process to end")


def test_no_route_shows_what_a_bot_said_of_its_failure(host, connect):
    match_id, first, _ = host.begin(connect)
    first.answer(first.next_prompt(), failure="KeyError: 'my opening book'")
    first.play_out()

    for route in ("", f"/{match_id}", f"/{match_id}/events", f"/{match_id}/log"):
        text = fetch(host.url, f"/api/matches{route}").text
        assert ("crashed: KeyError" in text, "opening book" in text) == (True, False)
    assert json.loads(fetch(host.url, f"/api/matches/{match_id}").text)["check"]["ok"]
