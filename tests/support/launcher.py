"""Starting Barpoint's processes quickly: each is forked from a launcher that has done its imports.

Importing takes up to a second, and the tests start thousands of processes. Each is still a process
of its own, with its own folder, environment, files, signals and exit status, but it is the
launcher's child. There are three launchers, each forked from the one before: for bots, for
commands, and for whatever uses Dask. So a bot finds no more imported than after a real start.

tests/server/cli/test_real_start.py starts each kind of process without them.
"""

import atexit
import contextlib
import fcntl
import functools
import gc
import importlib
import io
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import termios
import threading
from pathlib import Path
from types import SimpleNamespace

BARPOINT = str(Path(sys.executable).with_name("barpoint"))
PYTHON = [sys.executable, "-P"]
_FOLDER = "TEST_LAUNCHERS"  # the variable that says where their sockets are


@contextlib.contextmanager
def launchers():
    """For the length of the block, `start` forks in this process and in its children."""
    with tempfile.TemporaryDirectory(prefix="barpoint-") as folder:
        os.environ[_FOLDER] = folder
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([*PYTHON, __file__], **pipes) as process:
            process.stdout.readline()  # they listen
            yield
        del os.environ[_FOLDER]


def start(command, **options):
    """As subprocess.Popen. `terminal` makes stdin the terminal of a session of its own."""
    if _FOLDER in os.environ and (launcher := _launcher_for(command)):
        return _Forked(launcher, command, **options)
    if options.pop("terminal", False):
        options |= {"start_new_session": True, "preexec_fn": _take_the_terminal}
    return subprocess.Popen(command, **options)


def _launcher_for(command):
    words = command if isinstance(command, list) else [""]
    if words[:4] == [*PYTHON, "-m", "barpoint_client"]:
        return None if "--think" in words else "bots"  # the parent of that one needs SIGCHLD
    if words[0] == BARPOINT or words[:3] in ([*PYTHON, "-m"], [*PYTHON, "-c"]):
        return "dask" if {"--cluster", "--scheduler-file"} & set(words) else "commands"
    return None


class _Forked:
    """As much of subprocess.Popen as Barpoint and the tests use."""

    def __init__(self, launcher, command, *, cwd=None, env=None, pass_fds=(), **options):
        self.args, self.returncode = command, None
        self.stdin = self.stdout = self.stderr = None
        self._reading = threading.Lock()  # two threads may wait
        self._launcher = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._launcher.connect(f"{os.environ[_FOLDER]}/{launcher}")
        request = {
            "command": command,
            "folder": str(cwd or Path.cwd()),
            "env": dict(os.environ if env is None else env),
            "numbers": [0, 1, 2, *pass_fds],
            "group": options.get("process_group"),
            "terminal": options.get("terminal"),
        }
        with contextlib.ExitStack() as theirs:
            descriptors = [*self._standard_files(options, theirs), *pass_fds]
            socket.send_fds(self._launcher, [json.dumps(request).encode()], descriptors)
        self.pid = int(self._launcher.recv(20))

    def _standard_files(self, options, theirs):
        descriptors = []
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            file = options.get(name)
            if file == subprocess.PIPE:
                ends = list(map(open, os.pipe(), ("rb", "wb")))
                file = theirs.enter_context(ends.pop(name != "stdin"))
                setattr(self, name, ends.pop())
            elif file == subprocess.DEVNULL:
                file = theirs.enter_context(Path(os.devnull).open("r+b"))  # noqa: SIM115
            elif file == subprocess.STDOUT:
                file = descriptors[1]
            elif file is None:
                file = number
            descriptors.append(file if isinstance(file, int) else file.fileno())
        return descriptors

    def poll(self, seconds=0):
        if self._reading.acquire(timeout=-1 if seconds is None else seconds):
            try:
                if self.returncode is None and _readable([self._launcher], seconds):
                    with self._launcher:
                        self.returncode = int(self._launcher.recv(20))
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


def _readable(files, seconds=None):
    return select.select(files, [], [], seconds)[0]


def _import_for_bots():
    importlib.import_module("barpoint_client.__main__")
    del sys.modules["barpoint_client.__main__"]


def _import_for_commands():
    """The whole server, but for what needs Dask or an extra that is not installed."""
    import typer.main

    from barpoint_referee.errors import InputError
    from barpoint_server.cli import app

    sys.modules["distributed"] = None
    for package in ("barpoint_referee", "barpoint_server"):
        for module in pkgutil.walk_packages(
            importlib.import_module(package).__path__, f"{package}."
        ):
            if not module.name.endswith("__main__"):
                with contextlib.suppress(ImportError):
                    importlib.import_module(module.name)
    del sys.modules["distributed"]
    for library in ("sqlalchemy.dialects.sqlite", "charset_normalizer", "rustworkx"):
        importlib.import_module(library)

    # Typer would inspect every command's signature at each start.
    typer.main.get_command = functools.cache(typer.main.get_command)
    list(typer.main.get_command(app).commands.values())
    with contextlib.suppress(InputError):  # by then Typer has loaded what checks arguments
        app(["legal"], standalone_mode=False)


def _import_for_dask():
    importlib.import_module("distributed")


def _launch():
    """Be each of the launchers. Returns only in a process that is to run a command."""
    imports = {"bots": _import_for_bots, "commands": _import_for_commands, "dask": _import_for_dask}
    listeners = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in imports]
    for name, listener in zip(imports, listeners, strict=True):
        listener.bind(f"{os.environ[_FOLDER]}/{name}")
        listener.listen()
    print(flush=True)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # they end when their input does
    for do_imports in imports.values():
        _wait_for(listeners)
        do_imports()
        gc.freeze()  # or each process would copy every page to look for cycles
        with listeners.pop(0) as listener:
            if os.fork():
                for later in listeners:
                    later.close()
                return _fork_for_each_call(listener)
    sys.exit()


def _wait_for(files):
    ready = _readable([sys.stdin, *files])
    if sys.stdin in ready:
        os._exit(0)
    return ready


def _fork_for_each_call(listener):
    """Returns the call in the forked process. The launcher tells the caller its exit status."""
    callers = {}
    signals, signalled = socket.socketpair(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(signalled.fileno(), warn_on_full_buffer=False)
    while True:
        if signals in _wait_for([signals, listener]):
            signals.recv(1)
            _report_exits(callers)
            continue
        caller, _ = listener.accept()
        if not (pid := os.fork()):
            break
        callers[pid] = caller
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for other in (signals, signalled, *callers.values()):
        other.close()
    return caller


def _report_exits(callers):
    with contextlib.suppress(ChildProcessError):
        while (exited := os.waitpid(-1, os.WNOHANG))[0]:
            pid, status = exited
            with contextlib.suppress(KeyError, OSError), callers.pop(pid) as caller:
                caller.send(b"%d" % os.waitstatus_to_exitcode(status))


def _become(caller):
    """Take on all that a new process is given. Returns its command."""
    from barpoint_client import processes

    with caller:
        text, descriptors, *_ = socket.recv_fds(caller, 2**17, 16)
        if not text:  # the caller was killed
            os._exit(1)
        request = SimpleNamespace(**json.loads(text))
        if request.group:
            os.setpgid(0, request.group)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        caller.send(b"%d" % os.getpid())
    _renumber(descriptors, request.numbers)
    os.chdir(request.folder)
    os.environ.clear()
    os.environ.update(request.env)
    _open_standard_streams()
    if request.terminal:  # what it starts must be in its session, so must be its own child
        os.setsid()
        _take_the_terminal()
    else:
        processes.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start})
    return request.command


def _renumber(descriptors, numbers):
    out_of_the_way = [fcntl.fcntl(each, fcntl.F_DUPFD, max(numbers) + 1) for each in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for descriptor, number in zip(out_of_the_way, numbers, strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)


def _open_standard_streams():
    """As Python does at its start. Those that we have were made for the launcher's own files."""
    unbuffered = "PYTHONUNBUFFERED" in os.environ
    errors = os.environ.get("PYTHONIOENCODING", "").partition(":")[2] or sys.stdout.errors

    def output(number, errors, by_line):
        file = open(number, "wb", 0 if unbuffered else -1, closefd=False)  # noqa: SIM115
        return io.TextIOWrapper(file, "utf-8", errors, None, by_line, unbuffered)

    sys.stdin = sys.__stdin__ = open(0, errors=errors, closefd=False)  # noqa: SIM115
    sys.stdout = sys.__stdout__ = output(1, errors, by_line=os.isatty(1))
    sys.stderr = sys.__stderr__ = output(2, "backslashreplace", by_line=True)


def _take_the_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


def _run(command):
    match command:
        case [_, "-P", "-m", module, *arguments]:
            sys.argv = [module, *arguments]
            if not hasattr(sys.modules.get(module), "__path__"):
                sys.modules.pop(module, None)  # or runpy warns that it runs twice
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [_, "-P", "-c", code, *arguments]:
            sys.argv = ["-c", *arguments]
            exec(code, {"__name__": "__main__"})
        case _:
            sys.argv = command
            importlib.import_module("barpoint_server.cli").main()
    sys.exit(0)


def _exit_without_clearing_memory(status):
    """As multiprocessing ends a fork. To free each object would first copy its page."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    try:
        _run(_become(_launch()))
    except SystemExit as stop:
        if isinstance(stop.code, int):
            _exit_without_clearing_memory(stop.code)
        raise
