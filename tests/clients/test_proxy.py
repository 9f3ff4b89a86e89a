"""Bots behind a proxy, which ends their streams with statuses of its own."""

import contextlib
import itertools
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client import RefereeError, connection, run
from barpoint_client.channel import OWN_STATUS
from barpoint_referee import limits
from tests.support import cup
from tests.support.commands import BARPOINT, ROOT, Shell
from tests.support.nginx import DOCUMENTED, nginx
from tests.support.samples import SAMPLES, sample_command
from tests.support.scripted_referee import frame_with_prompts, scripted_referee
from tests.support.tls import make_certificate

MIB = 2**20
PYTHON_BOTS = ["sdk", "bare"]


def seeking(bot, opponent):
    """The command with which a bot seeks one match."""
    if bot == "sdk":
        return [BARPOINT, "bot", "greedy", "--seek", "grasshopper", "--against", opponent]
    bare = [sys.executable, ROOT / "clients/python/examples/bare_bot.py"]
    return [*(bare if bot == "bare" else sample_command(bot)), "grasshopper", opponent]


def play_a_turn(rival, matches):
    """Answer in each match. Returns the next prompts, by when each opponent has made a play."""
    rival.wait_for(lambda: len(rival.prompts) == matches)
    for prompt in list(rival.prompts):
        rival.answer(prompt)
    rival.wait_for(lambda: len(rival.prompts) == 2 * matches)
    return rival.prompts[matches:]


@pytest.mark.parametrize(
    "bots",
    [PYTHON_BOTS, pytest.param(list(SAMPLES), marks=pytest.mark.samples)],
    ids=["python", "samples"],
)
def test_bots_play_through_nginx_while_the_referee_is_killed_and_restarted(shell, connect, bots):
    commands = {bot: seeking(bot, "rival") for bot in bots}
    certificate = make_certificate(shell.folder)
    server = shell.serve("--clock", "none")
    with nginx(shell.folder, server.address, certificate) as address:
        there = {"BARPOINT_SERVER": address, "BARPOINT_CA": certificate.ca}
        processes = [
            shell.start_program(*command, env=there | {"BARPOINT_NAME": bot})
            for bot, command in commands.items()
        ]
        rival = connect(server.address, "rival", capacity=len(bots))
        rival.seek("grasshopper", matches=len(bots))
        play_a_turn(rival, len(bots))

        cup.kill(shell, server)
        shell.serve("--clock", "none", listen=server.address)

        rival = connect(server.address, "rival", capacity=len(bots))
        for prompt in play_a_turn(rival, len(bots)):
            rival.answer(prompt, action="resign")
        rival.wait_for(lambda: len(rival.endings) == len(bots))
        assert {event.match_ended.ending for event in rival.endings} == {game_pb2.ENDING_RESIGNED}
        for process in processes:
            assert process.wait() == 0, process.stderr


@pytest.mark.parametrize(
    ("block", "streams"),
    [(DOCUMENTED, 1), (DOCUMENTED.replace("client_max_body_size 0;", ""), 2)],
    ids=["documented", "default"],
)
def test_a_bot_sends_over_a_mebibyte_through_nginx(tmp_path, block, streams):
    received = []  # the bytes of each stream

    def script(requests, context):
        received.append(0)
        frame = frame_with_prompts(64)
        for seq in itertools.count(1):
            yield frame
            unanswered = len(frame.prompts)
            while unanswered:
                request = next(requests)
                unanswered -= len(request.answers)
                received[-1] += request.ByteSize()
            if sum(received) > 1.5 * MIB:
                context.abort(grpc.StatusCode.PERMISSION_DENIED, "enough")
            frame = play_pb2.PlayResponse(prompts=frame.prompts)
            for prompt in frame.prompts:
                prompt.seq = seq + 1

    def choose(prompt):
        return 0, "c" * limits.COMMENT_BYTES

    certificate = make_certificate(tmp_path)
    with (
        scripted_referee(script) as upstream,
        nginx(tmp_path, upstream, certificate, block) as address,
        pytest.raises(RefereeError, match="enough"),
    ):
        run(choose, name="wordy", server=address, ca=certificate.ca, capacity=64)
    assert len(received) == streams


def behind_a_failing_proxy(folder, bot):
    """A bot's calls and how it ended, when two fail with a proxy's status and one with ours."""
    calls = []

    def script(requests, context):
        calls.append(next(requests))
        if len(calls) == 1:
            yield play_pb2.PlayResponse(welcome=play_pb2.Welcome(), notices=["a word for you"])
            next(requests)  # its seek
            context.abort(grpc.StatusCode.UNKNOWN, "from a proxy")
        if len(calls) == 2:
            context.abort(grpc.StatusCode.UNIMPLEMENTED, "from a proxy")
        context.set_trailing_metadata([OWN_STATUS])
        context.abort(grpc.StatusCode.INTERNAL, "the referee has a fault")

    with scripted_referee(script) as address, contextlib.closing(Shell(folder)) as shell:
        process = shell.start_program(*seeking(bot, "random"), env={"BARPOINT_SERVER": address})
        return calls, process.wait(), process.stderr


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    """All the bots at once, since each waits between its calls."""
    folder, bots = tmp_path_factory.mktemp("proxied"), [*PYTHON_BOTS, *SAMPLES]
    with ThreadPoolExecutor(len(bots)) as threads:
        yield {bot: threads.submit(behind_a_failing_proxy, folder, bot) for bot in bots}


@pytest.mark.parametrize(
    "bot", [*PYTHON_BOTS, *(pytest.param(each, marks=pytest.mark.samples) for each in SAMPLES)]
)
def test_a_welcomed_bot_outlasts_a_proxys_statuses_but_not_the_referees_own(proxied, bot):
    calls, status, stderr = proxied[bot].result()
    assert status != 0
    assert len(calls) == 3
    assert len({call.hello.instance for call in calls} - {""}) == 1
    assert "a word for you" in stderr
    assert "the referee has a fault" in stderr.splitlines()[-1]


def test_a_port_that_never_welcomes_a_bot_is_given_up(monkeypatch):
    def script(requests, context):
        context.abort(grpc.StatusCode.UNIMPLEMENTED, "no such page")

    monkeypatch.setattr(connection, "_FIRST_CONNECTION_SECONDS", 0)
    with scripted_referee(script) as address, pytest.raises(RefereeError) as caught:
        run(lambda prompt: 0, name="lost", server=address)
    assert str(caught.value) == f"the call to {address} failed (UNIMPLEMENTED): no such page"
