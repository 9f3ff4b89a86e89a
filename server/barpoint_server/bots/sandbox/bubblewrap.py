"""The command line and the variables of a sandbox, and what to do where there can be none."""

import platform
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from barpoint_client.processes import PYTHONS_OUTPUT
from barpoint_referee.tournament.sandbox_limits import SandboxLimits
from barpoint_server.bots.hosts_error import HostsError
from barpoint_server.bots.python_environment import sdk_packages
from barpoint_server.bots.sandbox.runtimes import Runtimes
from barpoint_server.bots.sandbox.system_calls import MACHINES

BOT_FOLDER = "/bot"
_SCRATCH_FOLDERS = ("/tmp", "/dev/shm")
_SDK_FOLDER = "/barpoint"
_EXPERT = "barpoint_client/expert"  # which is hidden, or a team could hand in a call to it
_SPARE_BYTES = 64 * 1024  # so that a bot can be seen to pass its limit on disk
_HEAP_PERCENT = 70
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
    *("--new-session", "--die-with-parent"),
)

# By words in bubblewrap's own error.
_CURES = {
    "Unknown option": "install bubblewrap 0.8 or later",
    "uid map": "on Ubuntu 24.04, give bwrap an AppArmor profile that allows userns",
    "RTM_NEW": "on Ubuntu 24.04, give bwrap an AppArmor profile that allows userns",
}
_USUAL_CURE = (
    "allow user namespaces. In Docker, that takes --security-opt with each of seccomp=unconfined, "
    "apparmor=unconfined and systempaths=unconfined; under WSL, use version 2"
)


class SandboxError(HostsError):
    """The sandbox cannot run here."""

    def __init__(self, cause: str, cure: str = "") -> None:
        cure = cure or next((c for words, c in _CURES.items() if words in cause), _USUAL_CURE)
        super().__init__(f"the sandbox cannot run here ({cause}): {cure}")


class Layout(NamedTuple):
    """What one sandbox holds."""

    runtimes: Runtimes
    limits: SandboxLimits
    folder: Path | None  # the bot's. None gives a build an empty one that it can write to

    @property
    def writable(self) -> tuple[str, ...]:
        return _SCRATCH_FOLDERS if self.folder else (*_SCRATCH_FOLDERS, BOT_FOLDER)

    def command(self, info: int, seccomp: int) -> list[str]:
        """All but the program to run. The two are descriptors."""
        words = [find_bubblewrap(), *_ISOLATION, "--info-fd", str(info), "--seccomp", str(seccomp)]
        words += ["--proc", "/proc", "--dev", "/dev"]
        for folder in self.writable:  # first, since a runtime may lie under /tmp
            words += ["--size", str(self.limits.disk + _SPARE_BYTES), "--tmpfs", folder]
        for path in self.runtimes.paths:
            if path.is_symlink() and path.parent == Path("/"):  # as /bin is, into /usr
                words += ["--symlink", str(path.readlink()), str(path)]
            else:
                words += ["--ro-bind-try", str(path), str(path)]
        for name, path in sdk_packages().items():
            words += ["--ro-bind", str(path), f"{_SDK_FOLDER}/{name}"]
        for folder in self._copies_of_expert():
            words += ["--size", "4096", "--tmpfs", folder, "--remount-ro", folder]
        if self.folder:
            words += ["--ro-bind", str(self.folder), BOT_FOLDER]
        for folder in ("/proc", "/dev", "/"):  # or two of them could hold half of all memory
            words += ["--remount-ro", folder]
        return [*words, "--chdir", BOT_FOLDER, "--"]

    def _copies_of_expert(self) -> list[str]:
        """In the SDK that is lent, and in any Barpoint that is installed among the runtimes."""
        pattern = f"python*/*-packages/{_EXPERT}"
        installed = (found for path in self.runtimes.paths for found in path.glob(pattern))
        return [f"{_SDK_FOLDER}/{_EXPERT}", *map(str, installed)]

    def variables(self, name: str) -> dict[str, str]:
        """They are bubblewrap's own too, since a bot can read those in /proc."""
        memory = self.limits.memory
        heap = memory * _HEAP_PERCENT // 100
        return {
            **PYTHONS_OUTPUT,
            "BARPOINT_NAME": name,
            "PATH": self.runtimes.search_path,
            "HOME": "/tmp",
            "USER": "bot",
            "LANG": "C.UTF-8",
            "PYTHONPATH": _SDK_FOLDER,
            "GOPROXY": "off",
            # These would let garbage pile up by the machine's memory, far past the limit.
            "JAVA_TOOL_OPTIONS": f"-XX:MaxRAM={memory} -XX:MaxRAMPercentage={_HEAP_PERCENT}",
            "NODE_OPTIONS": f"--max-old-space-size={heap // 2**20}",
            "GOMEMLIMIT": str(heap),
        }


def find_bubblewrap() -> str:
    """Raises SandboxError."""
    if sys.platform != "linux" or platform.machine() not in MACHINES:
        raise SandboxError(
            f"this is {platform.system()} on {platform.machine()}",
            f"use Linux on {' or '.join(MACHINES)}, such as in a virtual machine or WSL 2",
        )
    if not (found := shutil.which("bwrap")):
        raise SandboxError("there is no bwrap", "on Debian or Ubuntu, sudo apt install bubblewrap")
    return found
