"""A throw-away PostgreSQL server, which listens only on a socket in its own folder."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.commands import PATIENCE, wait_until

PASSWORD = "hunter2"
_SETTINGS = ["listen_addresses=", "fsync=off", "shared_buffers=16MB", "autovacuum=off"]
_EMPTY = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE backend_type = 'client backend' AND pid <> pg_backend_pid();
    DROP SCHEMA public CASCADE;
    CREATE SCHEMA public;
"""


class PostgresServer:
    def __init__(self):
        self.programs = _find_programs()
        self._process = None
        self._numbers = itertools.count(1)
        # Not pytest's folder, which is closed to other users, and too long for a socket's name.
        self.folder = Path(tempfile.mkdtemp(prefix="barpoint-pg-"))
        self._as_owner = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(self.folder, "postgres")
            self._as_owner |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        options = "-D data -U ann --pwfile password -A password -E UTF8 --no-locale --no-sync"
        command = [self.programs / "initdb", *options.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_owner)

    def url(self, name):
        return f"postgresql://ann:{PASSWORD}@/{name}?host={self.folder}&port=5432"

    def start(self):
        command = [self.programs / "postgres", "-D", "data", "-k", self.folder, "-p", "5432"]
        command += [f"--{setting}" for setting in _SETTINGS]
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, stderr=log, **self._as_owner)
        wait_until(self._is_ready, "PostgreSQL to start")

    def crash(self):
        """Stop with no checkpoint and no goodbyes, so that the next start has to recover."""
        if process := self._process:
            self._process = None
            process.send_signal(signal.SIGQUIT)
            process.wait(PATIENCE)

    @contextlib.contextmanager
    def stopped(self):
        self.crash()
        try:
            yield
        finally:
            self.start()

    def emptied(self):
        """The server's first database, as new. That is much quicker than making another."""
        execute(self.url("postgres"), _EMPTY)
        return self.url("postgres")

    def create_database(self, options):
        name = f"test_{next(self._numbers)}"
        execute(self.url("postgres"), f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return self.url(name)

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)

    def _is_ready(self):
        import psycopg

        assert self._process.poll() is None, (self.folder / "log").read_text()
        try:
            return execute(self.url("postgres"), "SELECT 1")
        except psycopg.OperationalError:
            return False


def execute(url, statement):
    """Run one statement without Barpoint's code, and return any rows."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def _find_programs():
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        pytest.skip("PostgreSQL's server is not installed")
    return Path(initdb).resolve().parent
