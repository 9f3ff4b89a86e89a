"""Who gets which match, and when, in tournaments that are created through the admin service."""

import itertools
import json

import grpc
import pytest

from barpoint.v1 import admin_pb2, game_pb2, match_pb2, tournament_pb2
from tests.support import cup
from tests.support.commands import PATIENCE, wait_until
from tests.support.host import hosting, new_name

_NUMBERS = itertools.count(1)


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("served")) as made:
        made.tokens = cup.add_bots(made.shell, *(new_name() for _ in range(14)))
        made.unused = iter(made.tokens)
        yield made


@pytest.fixture
def entrant(host, connect):
    """Connects a new bot that has a token."""

    def make():
        name = next(host.unused)
        bot = connect(host.address, name, token=host.tokens[name])
        bot.name = name
        return bot

    return make


def create(host, *remote, started=(), **keys):
    bots = [{"name": name} for name in remote]
    bots += [{"name": name, "spec": "cmd:touch was-started"} for name in started]
    name = f"cup-{next(_NUMBERS)}"
    plan = tournament_pb2.TournamentPlan(
        name=name, variant="backgammon", clock="none", bots=bots, **keys
    )
    request = admin_pb2.CreateTournamentRequest(plan=plan)
    host.admin.CreateTournament(request, PATIENCE, **host.as_admin)
    return name


def standings(host, name):
    request = match_pb2.GetStandingsRequest(tournament=name)
    return json.loads(host.matches.GetStandings(request, PATIENCE).json)


def test_the_server_starts_no_command_and_a_started_bot_is_never_a_no_show(host, entrant):
    a, ghost, started = entrant(), next(host.unused), new_name()
    name = create(host, a.name, ghost, started=[started], no_show="100ms")

    now = wait_until(lambda: (now := standings(host, name))["matches"] and now)

    assert cup.column(now, "no_shows") == {a.name: 0, ghost: 1, started: 0}
    assert now["remaining"] == 2
    assert not (host.shell.folder / "was-started").exists()


def test_a_stream_that_took_a_started_bots_name_early_gets_none_of_its_matches(
    host, entrant, connect
):
    started = new_name()
    namesake = connect(host.address, started)

    name = create(host, entrant().name, started=[started])

    assert namesake.wait_for(lambda: namesake.status)[0] == grpc.StatusCode.UNAUTHENTICATED
    assert not host.ids(tournament=name)


def test_a_token_added_while_a_started_bot_is_away_does_not_play_its_seat(host, entrant, connect):
    started = new_name()
    name = create(host, entrant().name, started=[started])

    namesake = connect(host.address, started, token=cup.add_bots(host.shell, started)[started])

    code, details = namesake.wait_for(lambda: namesake.status)
    assert (code, "the host runs a bot named" in details) == (grpc.StatusCode.UNAUTHENTICATED, True)
    assert not host.ids(tournament=name)


def test_a_started_bots_name_is_held_only_while_its_tournament_needs_it(host, entrant, connect):
    started, rival = new_name(), entrant()
    first = create(host, rival.name, started=[started])
    token = cup.add_bots(host.shell, started)[started]
    with pytest.raises(grpc.RpcError, match="is a started bot in an unfinished tournament"):
        create(host, rival.name, started)

    ruling = tournament_pb2.Ruling(withdraw={"bot": rival.name})
    request = admin_pb2.AddRulingRequest(tournament=first, ruling=ruling)
    host.admin.AddRuling(request, PATIENCE, **host.as_admin)
    second = create(host, rival.name, started)
    cup.first_to_act_resigns(rival, connect(host.address, started, token=token))

    assert standings(host, second)["endings"] == {"resigned": 1}


def test_a_rematch_does_not_take_a_started_bots_name_back_from_an_entrant(host, entrant):
    started, a, b = new_name(), entrant(), entrant()
    name = create(host, a.name, b.name, started=[started])
    match_id, _ = cup.first_to_act_resigns(a, b)
    cup.add_bots(host.shell, started)

    refusal = host.shell.run("tournament", "rematch", name, match_id, status=2).stderr

    assert f"an entrant now has the name of the started bot '{started}'" in refusal
    host.shell.run("bots", "revoke", started)
    host.shell.run("tournament", "rematch", name, match_id)
    assert cup.first_to_act_resigns(a, b)[0] != match_id


def test_endless_seeks_cannot_starve_a_tournament(host, entrant):
    a, b = entrant(), entrant()
    for bot in (a, b):
        bot.seek("backgammon", "random", matches=1000)
        bot.wait_for(lambda bot=bot: bot.prompts)
    name = create(host, a.name, b.name)

    for bot in (a, b):  # they are never free at the same moment unless one is held back
        bot.answer(bot.prompts[-1], action="resign")
        bot.wait_for(lambda bot=bot: bot.endings)

    def starts():
        return [e.match_started for e in a.events if e.HasField("match_started")]

    a.wait_for(lambda: len(starts()) == 2)
    assert starts()[1].tournament == name
    match_id, _ = cup.first_to_act_resigns(a, b)
    assert host.get(match_id).ended.ending == game_pb2.ENDING_RESIGNED
    a.wait_for(lambda: len(starts()) == 3)
    assert "random" in starts()[2].bots
