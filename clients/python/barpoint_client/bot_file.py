"""Loading a bot from a Python file."""

import importlib.util
import inspect
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from barpoint_client.program import BotSource, Program, PythonProgram
from barpoint_referee.errors import InputError

_MODULE_NAME = "barpoint_bot"  # not the file's own name, which could hide another module


class BotFileError(InputError):
    """A bot's file raised while it was imported. The exception that it raised is the cause."""


def load_bot_file(path: Path) -> Program:
    """Import the file, and find its bot and its settings."""
    loader = SourceFileLoader(_MODULE_NAME, str(path))
    spec = importlib.util.spec_from_file_location(_MODULE_NAME, path, loader=loader)
    assert spec is not None
    module = sys.modules[_MODULE_NAME] = importlib.util.module_from_spec(spec)
    # As when Python runs the file itself: it can import its neighbours, and has no arguments.
    sys.path.insert(0, str(path.resolve().parent))
    sys.argv = [str(path)]
    try:
        loader.exec_module(module)
    except Exception as error:
        raise BotFileError(f"{path} raised {type(error).__name__}: {error}") from error
    return PythonProgram(
        _find_bot(module, path),
        version=getattr(module, "VERSION", ""),
        variants=getattr(module, "VARIANTS", ()),
        detail=getattr(module, "DETAIL", "outcomes"),
    )


def _find_bot(module: ModuleType, path: Path) -> BotSource:
    if callable(choose := getattr(module, "choose", None)):
        source: BotSource = choose
        return source
    classes = {  # a set, since one class may go by two names
        found
        for _, found in inspect.getmembers(module, inspect.isclass)
        if found.__module__ == _MODULE_NAME and hasattr(found, "choose")
    }
    leaves = [found for found in classes if not any(found in c.__mro__[1:] for c in classes)]
    if len(leaves) == 1:
        return leaves[0]
    if not leaves:
        raise InputError(f"{path} has no function choose(prompt), and no class with such a method")
    names = ", ".join(sorted(found.__name__ for found in leaves))
    raise InputError(f"{path} has several classes with a choose method ({names}): keep one")
