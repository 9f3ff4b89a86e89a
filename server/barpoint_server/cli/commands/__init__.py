"""The table of commands. Each is the `command` of the module here that has its name.

A module is imported only when its command is used, so that `barpoint` starts quickly.
"""

import functools
import importlib
from collections.abc import Iterator, Mapping
from typing import Any

import typer.main
from typer import Typer
from typer.core import TyperCommand, TyperGroup

SUMMARIES = {
    "demo": "Watch two bots play one game of each variant, over gRPC.",
    "new": "Write a working bot to start from, in Python, C++, Go, Rust, Java or JavaScript.",
    "match": "Play matches between two bots, and say which is stronger.",
    "serve": (
        "Run a referee that bots connect to, or a contest. It carries on what it left unfinished."
    ),
    "health": "Exit 0 if a referee is serving, and 1 if it is paused, stopping or out of reach.",
    "bot": "Connect a bot to a referee. Without --seek it stays, and plays what the host assigns.",
    "list": "List matches, newest first.",
    "watch": "Follow a match as it is played. Without one, show each match's start and end.",
    "view": "Offer the web page for a database, also while another process writes to it.",
    "replay": "Step forward and back through a match. Into a pipe, print it with its boards.",
    "verify": "Check logs against the rules, the clocks and the dice. Exits 1 if any is wrong.",
    "export": "Write one match to stdout, or all of them, oldest first.",
    "analyse": "Judge each decision's error and each roll's luck, and show each bot's worst.",
    "publish": "Write a tournament or a contest as a static site, which anyone can verify.",
    "legal": "List the legal actions in a position. Each comes with the position after it.",
    "ask": "Put one position to a bot. A Python bot runs in this process, so a debugger works.",
    "check": "Test that a bot copes with all that a referee may do.",
    "proto": "Write the protocol's .proto files, and say how to generate code from them.",
    "bots": "Give bots tokens, see who is online, and revoke tokens.",
    "tournament": "Run a tournament, read its standings, and rule on it.",
    "join": "Sign a team up for a contest, and print its token.",
    "submit": "Upload a bot to a contest, and show its build and its trial. Exits 1 if they fail.",
    "submissions": "List your team's versions, or go back to one.",
    "logs": "Show your team's own build output, prints and tracebacks.",
    "challenge": "Play unrated matches against a rival's active version, or a baseline.",
    "ladder": "Show a contest's ladder.",
    "contest": "Show a contest's terms. As its host, import and export code, rule, and get marks.",
}


class CommandGroup(TyperGroup):
    """The group that `barpoint` itself is."""

    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(**settings)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """From the table alone, so that `--help` imports none of them."""
        listed = [TyperCommand(name, help=summary) for name, summary in SUMMARIES.items()]
        TyperGroup(commands=listed).format_commands(ctx, formatter)


class _Commands(Mapping[str, object]):
    """The commands by name, each loaded as it is looked up."""

    def __getitem__(self, name: str) -> object:
        return _load(name, SUMMARIES[name])

    def __iter__(self) -> Iterator[str]:
        return iter(SUMMARIES)

    def __len__(self) -> int:
        return len(SUMMARIES)


@functools.cache
def _load(name: str, summary: str) -> object:
    command = importlib.import_module(f"{__name__}.{name}").command
    holder = Typer(add_completion=False, rich_markup_mode=None)
    if isinstance(command, Typer):
        holder.add_typer(command, name=name, help=summary)
    else:
        holder.command(name, help=summary)(command)
    return typer.main.get_group(holder).commands[name]
