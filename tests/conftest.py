"""Settings for the whole suite."""

import contextlib
import gc
import os
import sys
import tempfile

import pytest
from hypothesis import settings

from tests.support.launcher import launchers

# Every run tries the same examples, and a loaded machine cannot fail one.
settings.register_profile("barpoint", derandomize=True, deadline=None, database=None)
settings.load_profile("barpoint")


def pytest_configure(config):
    """xdist's workers share the launchers and the cache of the process that starts them."""
    if not hasattr(config, "workerinput"):
        running = contextlib.ExitStack()
        config.add_cleanup(running.close)
        os.environ["BARPOINT_CACHE"] = running.enter_context(tempfile.TemporaryDirectory())
        if sys.platform == "linux":
            running.enter_context(launchers())


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collecting imports and makes lasts to the end, so no search for cycles need walk it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)  # as a run does
        gc.enable()


def _fail_a_skip_in_ci(report):
    """CI has every program and folder that a test may need, so a skip there hides a fault."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"No test may skip when CI is set. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))
