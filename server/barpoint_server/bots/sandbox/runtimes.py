"""What a sandbox shows of this machine: its programs and libraries, and each language's runtime."""

import functools
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from barpoint_server.bots.python_environment import PythonEnvironment

_PROGRAMS = ("/usr/local/bin", "/usr/bin", "/bin")
# Not the whole of /usr, since people keep their work in /usr/src and /usr/local.
_SYSTEM = (
    *("bin", "sbin", "lib*"),
    *(f"usr/{local}{part}" for local in ("", "local/") for part in ("bin", "lib*", "include")),
    *("usr/sbin", "usr/share", "etc/alternatives", "etc/ld.so.cache", "etc/java*"),
)
_MARKS = {"go": "VERSION", "java": "release"}  # a file that shows the top of such an installation


class Runtimes(NamedTuple):
    """Paths that a sandbox has at the same place, and may only read."""

    paths: tuple[Path, ...]
    search_path: str  # its PATH

    def shows(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(each.resolve()) for each in self.paths)


@functools.cache
def find_runtimes(python: PythonEnvironment, *, for_a_build: bool = False) -> Runtimes:
    """The system's, and any that PATH leads to elsewhere, such as in the host's home."""
    paths = [path for pattern in _SYSTEM for path in sorted(Path("/").glob(pattern))]
    programs = [python.program.parent]
    for path in python.paths:
        if not any(map(path.is_relative_to, paths)):
            paths.append(path)
    for top, program in _installations(for_a_build):
        programs.append(program.parent)
        if not any(map(top.is_relative_to, paths)):
            paths.append(top)
    return Runtimes(tuple(paths), ":".join(dict.fromkeys([*map(str, programs), *_PROGRAMS])))


def _installations(for_a_build: bool) -> Iterator[tuple[Path, Path]]:
    """Each language's folder, and its program in there."""
    if node := _real_program("node"):
        yield node, node
    for name, mark in _MARKS.items():
        if (program := _real_program(name)) and (program.parent.parent / mark).is_file():
            yield program.parent.parent, program
    if for_a_build and shutil.which("rustc"):  # which is often only rustup's stand-in
        # Asked from the top, where no rust-toolchain file of a bot's can choose a program.
        asked = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, cwd="/")
        top = Path(asked.stdout.decode().strip())
        if not asked.returncode and (top / "bin").is_dir() and top != Path("/usr"):
            yield from ((top / part, top / "bin/rustc") for part in ("bin", "lib"))


def _real_program(name: str) -> Path | None:
    found = shutil.which(name)
    return Path(found).resolve() if found else None
