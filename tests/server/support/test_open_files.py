"""Each connection and each started bot takes files, so a referee raises its limit on them."""

import resource

import pytest

from tests.support.launcher import PYTHON


def with_limits(shell, soft, hard, *arguments):
    limits = f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, ({soft}, {hard}))"
    program = f"{limits}; from barpoint_server.cli import main; main()"
    return shell.start_program(*PYTHON, "-c", program, *arguments)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it needs Linux")
def test_serve_raises_its_limit_on_open_files(shell):
    server = with_limits(
        shell, 256, 1000, "serve", "--listen", "127.0.0.1:0", "--web", "127.0.0.1:0"
    )
    server.logged("listening")
    assert resource.prlimit(server.popen.pid, resource.RLIMIT_NOFILE) == (1000, 1000)


@pytest.mark.parametrize(("hard_limit", "status"), [(1000, 0), (32, 2)])
def test_a_run_raises_its_limit_on_open_files_or_says_how_to(shell, hard_limit, status):
    bots = "cmd:while read line; do echo resign; done", "random"
    match = "match", "grasshopper", *bots, "--matches", 8, "--concurrency", 8
    run = with_limits(shell, 32, hard_limit, *match)
    assert run.wait() == status, run.stderr
    assert ("Too many open files: raise the hard limit" in run.stderr) == bool(status)
