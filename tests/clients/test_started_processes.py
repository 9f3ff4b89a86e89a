"""What a started process needs on Windows, as far as another system can show it."""

import contextlib
import os
import subprocess
import sys
import tempfile

from barpoint_client.engines.gnubg_process import GnubgProcess
from barpoint_client.processes import Child, bot_environment
from barpoint_client.specs import read_bot

GNUBG = f"""#!{sys.executable}
import socket, sys
port = int(sys.stdin.read().rpartition(":")[2])
with socket.create_server(("127.0.0.1", port)) as server:
    print("Waiting for a connection", flush=True)
    server.accept()[0].recv(1)
"""


def test_a_bot_writes_utf_8_whatever_the_systems_encoding(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-c", r"print('\u2192')"]
    assert subprocess.check_output(command, env=bot_environment({})).decode() == "→\n"


def test_a_command_reaches_the_shell_as_it_was_written(tmp_path):
    text = f'touch "{tmp_path}/My Engine"'
    child = Child(read_bot(f"grpc:{text}").command(1))
    child.process.wait()
    child.kill()
    assert child.process.args == text  # Windows escapes the quotes of a list's words
    assert (tmp_path / "My Engine").exists()


def test_gnubg_starts_where_an_open_file_cannot_be_removed(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("another process uses the file")

    program, scratch = tmp_path / "gnubg", tmp_path / "scratch"
    program.write_text(GNUBG)
    program.chmod(0o755)
    scratch.mkdir()
    monkeypatch.setenv("BARPOINT_GNUBG", str(program))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with contextlib.ExitStack() as stack, monkeypatch.context() as windows:
        windows.setattr(os, "unlink", refuse)
        gnubg = GnubgProcess([])
        stack.callback(gnubg.kill)
        assert gnubg.alive
    assert list(scratch.iterdir()) == []
