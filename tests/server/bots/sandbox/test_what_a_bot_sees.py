"""A bot in a sandbox sees its own folder, a scratch folder and its runtime."""

import ast
import os
import socket
import subprocess
import sys
import venv

import pytest

from barpoint_client.specs import read_bot
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.sandbox_limits import SandboxLimits
from barpoint_server.bots.builds import prepare_alone
from barpoint_server.bots.sandbox import bubblewrap
from barpoint_server.bots.sandbox.checks import check_sandbox
from tests.support.folders import (
    FIRST_ACTION,
    answer_in_sandbox,
    asking,
    needs_sandbox,
    python_bot,
    write_folder,
)

pytestmark = needs_sandbox

ATTEMPT = """
def attempt(action):
    try:
        action()
    except OSError as error:
        return type(error).__name__
    return "done"
"""


def said(folder, expression, **limits):
    answer = answer_in_sandbox(folder, f"said = repr({expression})", ATTEMPT, **limits)
    assert not answer.failure
    return ast.literal_eval(answer.comment)


def test_it_reads_its_own_files_and_none_of_the_hosts(tmp_path):
    write_folder(tmp_path, {"mine/book.txt": "e4", "rival/bot.py": "", "barpoint.db": "dice"})
    others = [tmp_path / "rival/bot.py", tmp_path / "barpoint.db", os.environ["BARPOINT_CACHE"]]
    others = [*map(str, others), __file__, "../rival/bot.py"]
    seen = said(
        tmp_path / "mine", f"(open('book.txt').read(), list(map(os.path.exists, {others})))"
    )
    assert seen == ("e4", [False] * len(others))


def test_it_has_the_sdk_and_not_expert(tmp_path):
    loads = "__import__('barpoint_client.specs').specs.read_bot('{}').load()"
    assert not answer_in_sandbox(tmp_path / "a", f"said = str({loads.format('greedy')})").failure
    failure = answer_in_sandbox(tmp_path / "b", f"said = str({loads.format('expert')})").failure
    assert "No module named 'barpoint_client.expert.bot'" in failure


def test_an_installed_copy_of_expert_is_hidden_too(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env").glob("lib/python*/site-packages")
    write_folder(packages, {"barpoint_client/expert/weights/backgammon.f32": ""})
    folder = str(packages / "barpoint_client/expert")
    assert said(tmp_path / "bot", f"os.listdir({folder!r})", python=str(tmp_path / "env")) == []


def test_it_writes_only_to_its_scratch_folders(tmp_path):
    places = ["/tmp/x", "/dev/shm/x", "x", "bot.py", "/x", "/dev/x", "/usr/lib/x", "/barpoint/x"]
    seen = said(tmp_path, f"[p for p in {places} if attempt(lambda: open(p, 'a')) == 'done']")
    assert seen == places[:2]


def test_it_has_none_of_the_hosts_variables_or_processes(tmp_path, monkeypatch):
    monkeypatch.setenv("HOSTS_OWN", "hush")
    environments = "[open(f'/proc/{p}/environ').read() for p in os.listdir('/proc') if p.isdigit()]"
    assert said(tmp_path, f"['hush' in each for each in {environments}]") == [False, False]


def test_it_cannot_call_a_listener_that_it_could_outside(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        call = f"attempt(lambda: __import__('socket').create_connection({listener.getsockname()}))"
        assert said(tmp_path, call) == "ConnectionRefusedError"
        with asking(tmp_path) as ask:
            assert ask().comment == "'done'"


def test_a_lone_file_is_copied_alone_with_its_arguments(tmp_path):
    bot = python_bot("said = os.listdir(), sys.argv[1:]")
    write_folder(tmp_path, {"mine.py": bot, "rival.py": ""})
    with asking(f"{tmp_path}/mine.py --depth=3", SandboxLimits()) as ask:
        assert ask().comment == str((["mine.py"], ["--depth=3"]))


def test_the_sdk_and_a_process_pool_work_there(tmp_path):
    loading = """
        import multiprocessing
        from barpoint_client import State, run
        from barpoint_client.builtin import greedy
    """
    thinking = """
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            said = pool.apply(abs, [-State.from_prompt(prompt).action_count]) == prompt.action_count
    """
    assert answer_in_sandbox(tmp_path, thinking, loading).comment == "True"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """With no Barpoint, and one package."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    metadata = "Metadata-Version: 2.1\nName: Tiny_Net\nVersion: 1.5\n"
    write_folder(packages, {"tiny_net.py": "SIZE = 7", "tiny_net-1.5.dist-info/METADATA": metadata})
    (folder / "notes.txt").write_text("the host's")
    return folder


def test_the_host_names_the_python_environment(tmp_path, environment):
    wanted = "\ufeff# mine\r\nbarpoint\r\nTiny-Net>=1 # it\r\n--no-index\r\nx; os_name=='nt'\r\n"
    write_folder(tmp_path, {"requirements.txt": wanted})
    notes = str(environment / "notes.txt")
    expression = f"(__import__('tiny_net').SIZE, os.path.exists({notes!r}))"
    assert said(tmp_path, expression, python=str(environment)) == (7, False)


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ("numpy", "'numpy', which the host does not provide"),
        ("tiny-net==2.0", "'tiny-net==2.0', and the host provides 1.5"),
        ("\npip install it", "line 2: cannot read 'pip install it'"),
    ],
)
def test_requirements_are_only_checked(tmp_path, environment, wanted, cause):
    write_folder(tmp_path, {"requirements.txt": wanted, "bot.py": ""})
    with pytest.raises(InputError, match=cause):
        prepare_alone(read_bot(str(tmp_path)), SandboxLimits(python=str(environment)))


def test_outside_a_sandbox_a_bot_has_its_own_venv(tmp_path, environment):
    write_folder(tmp_path, {"bot.py": python_bot("said = tiny_net.SIZE", "import tiny_net")})
    (tmp_path / ".venv").symlink_to(environment)
    with asking(tmp_path) as ask:
        assert ask().comment == "7"


def test_a_build_sees_no_more_than_the_bot(tmp_path, monkeypatch):
    monkeypatch.setenv("HOSTS_OWN", "hush")
    secret = write_folder(tmp_path, {"secret": "dice"}) / "secret"
    build = f"cat {secret} > seen; echo $HOSTS_OWN >> seen; ln -s {secret} link; chmod 4755 seen"
    code = python_bot("said = open('seen').read().strip(), os.path.exists('link')")
    mine = write_folder(tmp_path / "mine", {"bot.toml": f"build = '{build}'", "bot.py": code})
    with asking(mine, SandboxLimits()) as ask:
        assert ask().comment == str(("", False))
    built = prepare_alone(read_bot(str(mine)), SandboxLimits()).folder
    assert (built / "seen").stat().st_mode & 0o7777 == 0o755


@pytest.mark.parametrize(
    ("bots", "db", "cause"),
    [
        (["cmd:./engine"], "", "put them in a folder"),
        (["grpc:./engine"], "", "put them in a folder"),
        (["mine"], "mine/results.db", "would see mine/results.db"),
        (["mine", "mine/rival"], "", "would see mine/rival"),
        (["mine"], "/usr/share/results.db", "every sandbox shows"),
    ],
)
def test_what_could_not_be_kept_apart_is_refused(tmp_path, monkeypatch, bots, db, cause):
    monkeypatch.chdir(write_folder(tmp_path, {"mine/rival/bot.py": ""}))
    with pytest.raises(InputError, match=cause):
        check_sandbox(SandboxLimits(), list(map(read_bot, bots)), db)


def test_a_folder_that_speaks_grpc_is_told_why_it_cannot(tmp_path):
    write_folder(tmp_path, {"bot.toml": 'run = "grpc:sh a.sh"', "a.sh": FIRST_ACTION})
    with pytest.raises(InputError, match="no network for grpc:"):
        prepare_alone(read_bot(str(tmp_path)), SandboxLimits())


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        (None, "apt install bubblewrap"),
        ("Unknown option --disable-userns", "0.8 or later"),
        ("setting up uid map: Permission denied", "AppArmor"),
        ("Can't mount proc on /newroot/proc: Operation not permitted", "systempaths=unconfined"),
    ],
)
def test_where_it_cannot_run_it_is_refused_with_the_cure(tmp_path, monkeypatch, error, cure):
    monkeypatch.setenv("PATH", str(tmp_path))
    if error:
        write_folder(tmp_path, {"bwrap": f'#!/bin/sh\necho "bwrap: {error}" >&2; exit 1'})
        (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(bubblewrap.SandboxError, match=f"{error or ''}.*{cure}"):
        check_sandbox(SandboxLimits(), [])


def test_another_system_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(bubblewrap.SandboxError, match="use Linux"):
        bubblewrap.find_bubblewrap()


def test_a_bots_process_loads_no_grpc():
    code = "import sys, barpoint_client.think; sys.exit('grpc' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", code]).returncode == 0
