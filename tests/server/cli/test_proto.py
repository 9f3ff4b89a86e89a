"""`barpoint proto`."""

import shlex
import sys

import pytest

from tests.support.commands import ROOT


def protos_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("barpoint/v1/*.proto")}


@pytest.mark.parametrize("folder", ["new/it's here", "a:b=c", "-p"])
def test_the_printed_line_compiles_the_files(shell, folder):
    line = shell.run("proto", "--", folder).stdout.splitlines()[-1]
    written = protos_in(shell.folder / folder)
    assert written == protos_in(ROOT / "proto")

    protoc = f'protoc() {{ {shlex.quote(sys.executable)} -m grpc_tools.protoc "$@"; }}'
    compiler = shell.start_program("/bin/sh", "-c", f"{protoc}\n{line}")
    assert (compiler.wait(), compiler.stderr) == (0, "")
    made = {path.name for path in (shell.folder / folder).glob("barpoint/v1/*.py")}
    assert made == {name.replace(".proto", "_pb2.py") for name in written}


def test_a_second_run_renews_the_files_and_leaves_others(shell):
    first = shell.run("proto", ".").stdout
    shell.write("barpoint/v1/play.proto", "old")
    mine = shell.write("barpoint/v1/notes.txt", "mine")
    assert shell.run("proto", ".").stdout == first
    assert protos_in(shell.folder) == protos_in(ROOT / "proto")
    assert mine.read_text() == "mine"


def test_a_file_in_the_way_is_named(shell):
    shell.write("taken", "")
    error = shell.run("proto", "taken", status=2).stderr
    assert error == "barpoint: cannot write to 'taken/barpoint/v1': Not a directory\n"
