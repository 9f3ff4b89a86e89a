"""Starting `barpoint` quickly: each command is forked from a process that has done the imports.

Importing takes most of a second, and the tests run the command about a thousand times. Each is
still a process of its own, with its own folder, environment, files, signals and exit status. So
is each built-in bot that such a command starts.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

_LIBRARIES = (
    "sqlalchemy.dialects.sqlite",
    "charset_normalizer",
    "rustworkx",
)  # loaded on first use
_BOT = [sys.executable, "-P", "-m", "barpoint_client"]


class Forked:
    """As much of subprocess.Popen as the tests use."""

    stdin = None

    def __init__(self, command, folder, env, files, group=None, launcher=None):
        self.args, self.returncode = command, None
        self._reading = threading.Lock()  # two threads may wait
        launcher = launcher or _launcher()
        reading, writing = os.pipe()
        request = json.dumps([command, str(folder), env, group]).encode()
        descriptors = [*(file.fileno() for file in files), writing, launcher.fileno()]
        socket.send_fds(launcher, [request], descriptors)
        os.close(writing)
        self._reports = os.fdopen(reading, "rb", buffering=0)
        self.pid = int(self._reports.readline())

    def poll(self, seconds=0):
        if self._reading.acquire(timeout=-1 if seconds is None else seconds):
            try:
                if self.returncode is None and select.select([self._reports], [], [], seconds)[0]:
                    with self._reports:
                        self.returncode = int(self._reports.readline())
            finally:
                self._reading.release()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@functools.cache
def _launcher():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, stdout=quiet)
    atexit.register(lambda: (ours.shutdown(socket.SHUT_RDWR), ours.close(), process.wait()))
    return ours


def _import_everything():
    """But for what needs Dask, which is slow and seldom used, or an extra that is not installed."""
    import barpoint_server

    sys.modules["distributed"] = None
    for module in pkgutil.walk_packages(barpoint_server.__path__, "barpoint_server."):
        if not module.name.endswith("__main__"):
            with contextlib.suppress(ImportError):
                importlib.import_module(module.name)
    del sys.modules["distributed"]
    for name in ("barpoint_client.__main__", *_LIBRARIES):
        importlib.import_module(name)


def _build_the_commands_once():
    """Typer would inspect every command's signature at each start."""
    import typer.main

    from barpoint_referee.errors import InputError
    from barpoint_server.cli import app

    typer.main.get_command = functools.cache(typer.main.get_command)
    list(typer.main.get_command(app).commands.values())
    with contextlib.suppress(InputError):  # by then Typer has loaded what checks arguments
        app(["legal"], standalone_mode=False)


def _serve():
    """Returns only in a process that is to be a command."""
    _import_everything()
    _build_the_commands_once()
    gc.freeze()  # or each command would copy every page to look for cycles
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.fromfd(0, socket.AF_UNIX, socket.SOCK_SEQPACKET) as requests:
        while True:
            request, descriptors, *_ = socket.recv_fds(requests, 2**20, 5)
            if not request:
                sys.exit()
            if not os.fork():
                break
            for descriptor in descriptors:
                os.close(descriptor)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    *files, reports, launcher = descriptors
    if pid := os.fork():  # this one stays to tell the command's exit status
        with contextlib.suppress(BrokenPipeError):
            os.write(reports, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    command, folder, env, group = json.loads(request)
    if group:
        os.setpgid(0, group)
    os.write(reports, b"%d\n" % os.getpid())
    for number, descriptor in enumerate(files):
        os.dup2(descriptor, number)
    for descriptor in (*files, reports):
        os.close(descriptor)
    _fork_built_in_bots(socket.socket(fileno=launcher))
    return command, folder, env


def _fork_built_in_bots(launcher):
    """A bot's file is started for real, since it could tell what has been imported."""
    from barpoint_client import processes

    def start(command, **options):
        built_in = command[:4] == _BOT and command[4] in ("random", "greedy", "search")
        if not built_in or options["stdout"] in (None, subprocess.PIPE):
            return subprocess.Popen(command, **options)
        with open(os.devnull) as nothing:  # noqa: PTH123
            files = nothing, options["stdout"], options["stderr"]
            group = options["process_group"]
            return Forked(command, Path.cwd(), options["env"], files, group, launcher)

    processes.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start})


def _exit_without_clearing_memory(status):
    """As multiprocessing ends a fork. To free each object would first copy its page."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    sys.argv, folder, env = _serve()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    # These were made for the launcher's own files.
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if sys.argv[:4] == _BOT:
            sys.exit(importlib.import_module("barpoint_client.__main__").main(*sys.argv[4:]))
        importlib.import_module("barpoint_server.cli").main()
    except SystemExit as stop:
        _exit_without_clearing_memory(stop.code)
