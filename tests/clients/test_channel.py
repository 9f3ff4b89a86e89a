"""The channel that every command uses, and what is said when a call fails."""

import contextlib
import json
import resource
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from barpoint.v1 import match_pb2
from barpoint_client.channel import Endpoint
from barpoint_referee.errors import InputError
from barpoint_server.cli.host.location import Location
from tests.support import cup
from tests.support.commands import ROOT
from tests.support.host import Host
from tests.support.tls import make_certificate


def test_standings_of_over_four_mebibytes_arrive():
    standings = {"bots": ["n" * 40] * 120_000}
    reply = match_pb2.GetStandingsResponse(json=json.dumps(standings)).SerializeToString()
    assert len(reply) > 4 * 2**20
    calls = {"GetStandings": grpc.unary_unary_rpc_method_handler(lambda *_: reply)}
    with ThreadPoolExecutor(1) as pool:
        service = grpc.method_handlers_generic_handler("barpoint.v1.MatchService", calls)
        server = grpc.server(pool, [service])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            with Location("", f"127.0.0.1:{port}").open() as host:
                assert host.standings("Cup") == standings
        finally:
            server.stop(None).wait()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has prlimit")
def test_a_ruling_on_a_full_disk_gives_the_cause_first(shell):
    cup.write_cup(shell, {"ann": "random", "bob": "random"}, variant="grasshopper")
    shell.run("tournament", "run", "cup.toml")
    with contextlib.closing(Host(shell)) as host:
        resource.prlimit(host.process.popen.pid, resource.RLIMIT_FSIZE, (0, 0))
        done = shell.run("tournament", "withdraw", "Cup", "ann", "--server", host.address, status=2)
    cause, _, source = done.stderr.removeprefix("barpoint: ").partition(" (from the referee at ")
    assert "disk I/O error" in cause
    assert "cannot reach" not in cause
    assert source == f"{host.address})\n"


def test_a_certificate_from_a_trusted_authority_needs_no_file(shell):
    certificate = make_certificate(shell.folder)
    there = {"BARPOINT_SERVER": shell.serve(*certificate.flags).address, "BARPOINT_CA": "system"}
    assert "does a public authority vouch" in shell.run("health", env=there, status=1).stderr

    there["GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"] = certificate.ca

    assert shell.run("health", env=there).stdout == "SERVING\n"
    bare_bot = sys.executable, ROOT / "clients/python/examples/bare_bot.py"
    assert shell.start_program(*bare_bot, "grasshopper", "random", env=there).wait() == 0


def test_a_file_named_system_is_still_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "system").write_text("not a certificate")
    with pytest.raises(InputError, match="system is not a certificate"):
        Endpoint("127.0.0.1:1", ca="system").channel()
