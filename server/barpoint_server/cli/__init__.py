"""The `barpoint` command: running one of `commands`, and reporting how that went."""

import io
import os
import re
import sys
from typing import Annotated

import typer

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.version import __version__
from barpoint_server.cli.commands import CommandGroup

_POSITION_WITH_A_DASH = re.compile(r"-([\s|]|[-a-pA-P]{25}:)")  # "- | A1", or a bare XGID

app = typer.Typer(
    cls=CommandGroup,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def barpoint(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A referee for bot competitions in Grasshopper, Acey-Deucey and backgammon.

    Start with `barpoint demo`.
    """
    if version or context.invoked_subcommand is None:
        print(f"barpoint {__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(sys.argv[1:])
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141  # what a shell shows for SIGPIPE
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except typer.TyperException as error:
        status = _report(_usage_error(error))
    except (InputError, OSError) as error:
        status = _report(str(error), *(f"  {line}" for line in getattr(error, "output", ())))
    except UnicodeEncodeError as error:  # an argument's stray bytes cannot go into a message
        status = _report(f"{quoted(error.object)} is not valid UTF-8")
    except _outside_errors() as error:
        status = _report(str(error))
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    # A space keeps a position from being taken for an option.
    arguments = [f" {word}" if _POSITION_WITH_A_DASH.match(word) else word for word in arguments]
    try:
        status = app(arguments, standalone_mode=False, prog_name="barpoint")
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Typer would exit 1: a failed check
            raise stop.__context__ from None
        raise
    sys.stdout.flush()
    return int(status or 0)


def _outside_errors() -> tuple[type[Exception], ...]:
    """Faults of a server, a database or a log. Their modules are slow to import."""
    from barpoint_client.channel import RefereeError
    from barpoint_referee.match.replay import LogError
    from barpoint_server.store.database import StoreError

    return RefereeError, StoreError, LogError


def _usage_error(error: typer.TyperException) -> str:
    message = " ".join(getattr(error, "format_message", error.__str__)().split())
    context = getattr(error, "ctx", None)
    message += "" if message.endswith((".", "?")) else "."
    return f"{message} See `{context.command_path if context else 'barpoint'} --help`."


def _report(message: str, *details: str) -> int:
    from barpoint_referee.text.narration import printable

    print(f"barpoint: {printable(message)}", *details, sep="\n", file=sys.stderr)
    return 2
