"""Measuring other processes, through Linux's /proc."""

import os
import re
import select
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.commands import BARPOINT, clean_environment

_ESTABLISHED = "01"


class Cost(NamedTuple):
    """What one command took."""

    seconds: float
    cpu_seconds: float
    first_output_seconds: float
    peak_mib: float
    lines: int


def memory_mib(pid, kind="VmRSS"):
    """Resident memory, or with VmHWM its peak. It is 0 once the process has exited."""
    found = re.search(rf"{kind}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0.0


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def connections_to(port):
    """How many TCP connections the listener on this port holds."""
    tables = [path for path in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if path.exists()]
    rows = (line.split() for table in tables for line in table.read_text().splitlines())
    ours = (row for row in rows if row[1].endswith(f":{port:04X}") and row[3] == _ESTABLISHED)
    return len({row[2] for row in ours})  # a table that changes as it is read can repeat a row


def cost_of(*arguments):
    """Run `barpoint`, which must succeed, and count its output without keeping it."""
    command = [BARPOINT, *map(str, arguments)]
    began_at, before = time.monotonic(), os.times()
    first_output, peak, lines = 0.0, 0.0, 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=clean_environment()) as process:
        try:
            while True:
                # The peak that wait4 gives would include this process's own, from before the exec.
                peak = max(peak, memory_mib(process.pid, "VmHWM"))
                if select.select([process.stdout], [], [], 0.05)[0]:
                    if not (chunk := os.read(process.stdout.fileno(), 2**20)):
                        break
                    first_output = first_output or time.monotonic() - began_at
                    lines += chunk.count(b"\n")
            assert process.wait() == 0, f"{command} failed"
        finally:
            process.kill()
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])  # the children's user and system time
    return Cost(time.monotonic() - began_at, cpu, first_output, peak, lines)
