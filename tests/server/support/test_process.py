"""The kernel's files are laid out in a scratch folder here."""

import os
import runpy
import sys

import pytest

from barpoint_server.bots import opponents
from barpoint_server.support import process
from barpoint_server.support.process import memory_limit, usable_cpus

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these limits")

GIB = 2**30
OLD_DOCKER = "5:cpuset:/docker/ab\n4:cpu,cpuacct:/docker/ab\n3:memory:/docker/ab\n0::/"


def lay_out(root, groups, files):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **named}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return root


def places_of_search():
    return runpy.run_path(opponents.__file__)["MOST_MATCHES"]["search"]


@pytest.fixture
def large_machine(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))


@pytest.mark.usefixtures("large_machine")
@pytest.mark.parametrize(
    ("groups", "files", "cpus"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/a/b:c", {"a/cpu.max": "max 100000", "a/b:c/cpu.max": "100000 50000"}, 2),
        ("0::/a/b", {"a/cpu.max": "400000 100000", "a/b/cpu.max": "800000 100000"}, 4),
        ("0::/a", {"other/cpu.max": "100000 100000"}, 64),
        (OLD_DOCKER, {"cpu/cpu.cfs_quota_us": 200000, "cpu/cpu.cfs_period_us": 100000}, 2),
        (OLD_DOCKER, {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64),
    ],
)
def test_the_least_quota_above_a_process_counts_its_cpus(tmp_path, groups, files, cpus):
    assert usable_cpus(lay_out(tmp_path, groups, files)) == cpus


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/", {"memory.max": "max"}, sys.maxsize),
        ("0::/a/b", {"a/memory.max": 2 * GIB, "a/b/memory.max": "max"}, 2 * GIB),
        (OLD_DOCKER, {"memory/memory.limit_in_bytes": GIB}, GIB),
    ],
)
def test_the_least_limit_above_a_process_is_its_memory(tmp_path, groups, files, limit):
    assert memory_limit(lay_out(tmp_path, groups, files)) == limit


@pytest.mark.usefixtures("large_machine")
def test_a_system_without_control_groups_sets_no_limit(tmp_path):
    assert (usable_cpus(tmp_path), memory_limit(tmp_path)) == (64, sys.maxsize)


def test_search_has_four_places_on_a_server_that_is_pinned_to_one_cpu():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert places_of_search() == 4
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(("limit", "places"), [(sys.maxsize, 256), (2 * GIB, 42), (GIB // 16, 2)])
def test_search_leaves_half_of_a_containers_memory(monkeypatch, limit, places):
    monkeypatch.setattr(process, "usable_cpus", lambda: 64)
    monkeypatch.setattr(process, "memory_limit", lambda: limit)
    assert places_of_search() == places
