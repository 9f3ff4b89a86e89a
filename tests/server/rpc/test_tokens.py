"""Tokens: giving them, playing and watching with them, and revoking them."""

import contextlib
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from barpoint.v1 import admin_pb2, game_pb2, match_pb2, play_pb2
from barpoint_client.channel import Endpoint
from barpoint_referee.errors import InputError
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import Tokens, check_tokens
from tests.support.commands import PATIENCE, Shell, wait_until
from tests.support.host import AWKWARD, Host, new_name, refused


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with (
        contextlib.closing(Shell(tmp_path_factory.mktemp("entrants"))) as shell,
        contextlib.closing(Host(shell, "--private", "--streams-per-bot", 2)) as made,
    ):
        yield made


@pytest.fixture
def entrants(host):
    """The server's database, as another process has it."""
    with Database(str(host.shell.folder / "barpoint.db")) as database:
        yield Tokens(database)


@pytest.fixture
def ann(entrants):
    return entrants.add([new_name()])[0]


def bearing(token):
    return {"timeout": PATIENCE, "metadata": Endpoint("127.0.0.1:0", token).metadata}


def is_shut_out(bot):
    return bot.wait_for(lambda: bot.status)[0].name == "UNAUTHENTICATED"


def test_a_roster_gets_tokens_of_which_only_hashes_are_stored(shell):
    shell.write("roster.csv", "Team;Room\nZoë;1\nOwls;2\n")
    _, *rows = shell.run("bots", "add", "--from", "roster.csv").stdout.splitlines()
    tokens = dict(row.split() for row in rows)
    assert list(tokens) == ["Zoë", "Owls"]
    stored = b"".join(path.read_bytes() for path in shell.folder.glob("barpoint.db*"))
    assert b"Owls" in stored
    assert not any(token.encode() in stored for token in tokens.values())


def test_a_bad_roster_creates_no_database(shell):
    roster = shell.write("roster.csv", "name\nann\nann\n")
    (line,) = shell.run("bots", "add", "--from", roster.name, status=2).stderr.splitlines()
    assert "roster.csv, line 3" in line
    assert list(shell.folder.iterdir()) == [roster]


def test_a_host_adds_lists_and_revokes_on_a_server(host, connect):
    on_server = "--server", host.address
    (added,) = host.shell.json("bots", "add", AWKWARD, *on_server)["bots"]
    bot = connect(host.address, "", token=added["token"])
    listed = {"name": AWKWARD, "online": True, "streams": 1, "revoked": False}
    assert listed in host.shell.json("bots", "list", *on_server)["bots"]
    host.shell.run("bots", "revoke", AWKWARD, *on_server)
    assert is_shut_out(bot)


def test_one_refused_name_adds_no_bot(host, entrants, ann):
    before = entrants.hashes()
    for name, words in [
        (ann.name, "already has a token"),
        (ann.name.upper(), "too like"),
        ("NEW", "given twice"),
        ("search", "built-in"),
        (" ", "needs a name"),
    ]:
        with refused("INVALID_ARGUMENT", words):
            host.admin.AddBots(admin_pb2.AddBotsRequest(names=["new", name]), **host.as_admin)
    with refused("NOT_FOUND", "'nobody'"):
        request = admin_pb2.RevokeBotsRequest(names=[ann.name, "nobody"])
        host.admin.RevokeBots(request, **host.as_admin)
    assert entrants.hashes() == before


def test_a_token_works_at_once_and_names_its_bot(host, ann, connect):
    assert connect(host.address, "someone else", token=ann.token).welcome.name == ann.name
    for token in ("", ann.token[:-1], host.token):
        assert is_shut_out(connect(host.address, ann.name, token=token))


def test_revoking_cuts_streams_and_keeps_the_name_for_a_new_token(host, entrants, ann, connect):
    streams = [connect(host.address, "", token=ann.token, instance=label) for label in "ab"]
    host.shell.run("bots", "revoke", ann.name)
    assert all(map(is_shut_out, streams))
    assert is_shut_out(connect(host.address, ann.name))
    (again,) = entrants.add([ann.name])
    assert is_shut_out(connect(host.address, ann.name, token=ann.token))
    assert connect(host.address, "", token=again.token).welcome.name == ann.name


def test_adding_a_name_cuts_whoever_plays_under_it(host, entrants, connect):
    guest = connect(host.address, new_name())
    entrants.add([guest.welcome.name])
    assert is_shut_out(guest)


def test_a_bots_token_opens_no_admin_call(host, ann):
    for method in admin_pb2.DESCRIPTOR.services_by_name["AdminService"].methods:
        call, request = getattr(host.admin, method.name), getattr(admin_pb2, method.input_type.name)
        with refused("UNAUTHENTICATED", "admin token"):
            if method.client_streaming:
                next(call(iter([request()]), **bearing(ann.token)))
            else:
                call(request(), **bearing(ann.token))


def test_a_bots_token_opens_no_other_bots_seat(host, entrants, ann, connect):
    seated = entrants.add([new_name(), new_name()])
    match = host.create([bot.name for bot in seated])
    bots = [connect(host.address, "", token=bot.token) for bot in seated]
    (prompt,) = wait_until(lambda: bots[0].prompts + bots[1].prompts)
    intruder = connect(host.address, seated[prompt.seat].name, token=ann.token)
    intruder.send(answers=[play_pb2.Answer(match_id=match.match_id, seq=prompt.seq, index=0)])
    (rejection,) = intruder.wait_for(lambda: intruder.rejections)
    assert rejection.reason == game_pb2.REJECTION_REASON_NOT_YOUR_TURN
    assert intruder.events == []


def test_a_bots_token_does_not_open_the_seat_of_a_started_namesake(host, ann, connect):
    bot, done = connect(host.address, "", token=ann.token), threading.Event()

    def requests():
        yield admin_pb2.SuperviseRequest(bot=ann.name)
        done.wait(PATIENCE)

    call = host.admin.Supervise(requests(), **host.as_admin)
    next(call)
    assert is_shut_out(bot)
    assert is_shut_out(connect(host.address, "", token=ann.token))
    done.set()


def test_a_stream_past_the_limit_is_refused_unless_it_replaces_one(host, ann, connect):
    first, _, third, again = (
        connect(host.address, "", token=ann.token, instance=i) for i in "abca"
    )
    assert third.status[0].name == "RESOURCE_EXHAUSTED"
    assert again.welcome
    assert first.wait_for(lambda: first.status)[0].name == "ALREADY_EXISTS"


def test_private_watching_needs_a_token_for_every_call(host, ann):
    for method in match_pb2.DESCRIPTOR.services_by_name["MatchService"].methods:
        request = getattr(match_pb2, method.input_type.name)()
        for token in ("", "wrong"):
            with refused("UNAUTHENTICATED", "token"):
                next(getattr(host.matches, method.name)(request, **bearing(token)))
    request = match_pb2.GetMatchRequest(match_id=host.create().match_id)
    for token in (ann.token, host.token):
        assert host.matches.GetMatch(request, **bearing(token)).match.match_id == request.match_id


def test_revoking_cuts_private_watchers(host, entrants, ann):
    one = match_pb2.WatchMatchRequest(match_id=host.create().match_id)
    watches = [
        host.matches.WatchMatch(one, **bearing(ann.token)),
        host.matches.WatchMatches(match_pb2.WatchMatchesRequest(), **bearing(ann.token)),
    ]
    assert all(next(watch).events for watch in watches)
    entrants.revoke([ann.name])
    for watch in watches:
        with refused("UNAUTHENTICATED", "revoked"):
            list(watch)


def test_bots_get_in_together_while_the_database_is_locked(host, entrants, connect):
    added = entrants.add([new_name() for _ in range(20)])
    path = host.shell.folder / "barpoint.db"
    with (
        contextlib.closing(sqlite3.connect(path, PATIENCE)) as lock,
        ThreadPoolExecutor(20) as pool,
    ):
        lock.execute("BEGIN IMMEDIATE")
        bots = list(pool.map(lambda bot: connect(host.address, "", token=bot.token), added))
    assert [bot.welcome.name for bot in bots] == [bot.name for bot in added]


QUICK_PRESENCE = {
    "barpoint_server.rpc.access._REFRESH_SECONDS": 0.05,
    "barpoint_server.store.leases.RENEW_SECONDS": 0.05,
    "barpoint_server.store.committer.RENEW_SECONDS": 0.05,
}


def test_the_database_shows_who_is_online_and_nobody_after_a_crash(shell, connect, monkeypatch):
    server = shell.serve(patched=QUICK_PRESENCE)
    with Database(str(shell.folder / "barpoint.db")) as database:
        entrants = Tokens(database)
        added = entrants.add(["ann", "bob"])
        _, bob = (connect(server.address, "", token=bot.token) for bot in added)
        wait_until(lambda: entrants.streams() == {"ann": 1, "bob": 1})
        bob.close()
        wait_until(lambda: entrants.streams() == {"ann": 1})
        rows = [line.split() for line in shell.run("bots", "list").stdout.splitlines()]
        assert rows[1:] == [["ann", "online", "1"], ["bob", "offline", "0"]]
        server.popen.kill()
        server.wait()
        monkeypatch.setattr("barpoint_server.store.leases.EXPIRY_SECONDS", 0.1)
        assert entrants.streams() == {}


def test_a_remote_bot_that_was_never_added_is_named_with_the_command(entrants, ann):
    entrants.revoke([ann.name])
    with pytest.raises(InputError, match=r"run barpoint bots add 'Team B' cy$"):
        check_tokens([ann.name, "cy", "Team B"], entrants.hashes())
    with pytest.raises(InputError, match=f"was added as '{ann.name}'"):
        check_tokens([ann.name.upper()], entrants.hashes())
