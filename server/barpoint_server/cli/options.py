"""Arguments and options that several commands share."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Option

from barpoint.v1.tournament_pb2 import Limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.tournament.sandbox_limits import SandboxLimits, read_limits
from barpoint_server.support.process import usable_cpus

DEFAULT_DB = "barpoint.db"
DEFAULT_LOG_DIR = Path("barpoint-logs")

VARIANT_HELP = f"One of {', '.join(VARIANTS)}."
_SPECS = (
    "[NAME=]SPEC. The specs are random, greedy, search, expert[:LEVEL], gnubg[:PLIES], FILE.py, "
    "a folder, a .zip or .tar.gz of one, a source file, cmd:COMMAND"
)
MATCH_HELP = "A match's id, the start of it, or last."

Db = Annotated[
    str, Option(envvar="BARPOINT_DB", metavar="PATH", help="A SQLite file, or a postgresql:// URL.")
]
DbOrServer = Annotated[
    str | None,
    Option(
        envvar="BARPOINT_DB",
        metavar="PATH",
        help=f"The database. Naming one overrides BARPOINT_SERVER. [default: {DEFAULT_DB}]",
    ),
]
DbInstead = Annotated[
    str | None,
    Option(envvar="BARPOINT_DB", metavar="PATH", help="Read this database, and ask no server."),
]
Team = Annotated[str, Option(metavar="NAME", help="For the host: act as this team.")]
DbForTeam = Annotated[
    str | None, Option(envvar="BARPOINT_DB", metavar="PATH", help="With --team: the database.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
LogDir = Annotated[Path, Option(metavar="DIR", help="Where started bots' output goes.")]
Variant = Annotated[str, Argument(metavar="VARIANT", help=VARIANT_HELP)]
# Each command takes the kinds of bot that it can use.
BotToCheck = Annotated[str, Argument(metavar="BOT", help=f"{_SPECS}, grpc:COMMAND.")]
BotToStart = Annotated[str, Argument(metavar="BOT", help=f"{_SPECS}, grpc:COMMAND, human.")]
Bot = Annotated[str, Argument(metavar="BOT", help=f"{_SPECS}, grpc:COMMAND, human, remote.")]
VariantIfAny = Annotated[str | None, Argument(metavar="VARIANT", help=VARIANT_HELP)]
Position = Annotated[
    str | None,
    Argument(
        metavar="POSITION",
        help="SIDE | SIDE, with the seat to act first. In backgammon, also a GNU ID or an XGID.",
    ),
]
Dice = Annotated[str | None, Option(metavar="3-1", help="The roll to play.")]
Rules = Annotated[
    list[str] | None, Option("--rule", metavar="KEY=VALUE", help="A rule option. Repeatable.")
]
Server = Annotated[str | None, Option(metavar="HOST:PORT", help="The referee. [BARPOINT_SERVER]")]
Token = Annotated[
    str | None, Option(metavar="TEXT", help="A token from the host. [BARPOINT_TOKEN]")
]
Ca = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="Use TLS, trusting this certificate, or `system` for public ones. [BARPOINT_CA]",
    ),
]
OfBot = Annotated[str, Option("--bot", metavar="NAME", help="Only this bot's matches.")]
OfTournament = Annotated[
    str, Option("--tournament", metavar="NAME", help="Only this tournament's matches.")
]


AdminToken = Annotated[
    str | None,
    Option(metavar="TEXT", help="The admin token. [BARPOINT_ADMIN_TOKEN, or beside --db]"),
]
TournamentName = Annotated[str, Argument(metavar="NAME", help="The tournament's name.")]
RunListen = Annotated[
    str | None,
    Option(metavar="HOST:PORT", help="Where remote bots connect. [default: 127.0.0.1:50051]"),
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
]
Cores = Annotated[
    str | None, Option(metavar="N|auto", help="Play on this many cores, with a worker on each.")
]
Judge = Annotated[
    str | None,
    Option(
        metavar="BOT", help="expert, gnubg, or any bot that gives its values. [default: expert]"
    ),
]
Luck = Annotated[
    bool, Option("--luck", help="Also give the figures with the luck of the dice taken out.")
]
Openings = Annotated[
    str | None, Option(metavar="FILE", help="Start games from these positions, one a line.")
]
ShuffleOpenings = Annotated[
    bool, Option("--shuffle-openings", help="Take them in a random order, which a seed fixes.")
]
ClockFor = Annotated[
    list[str] | None,
    Option(metavar="NAME=CLOCK", help="One bot's own clock, for time odds. Repeatable."),
]
Sandbox = Annotated[
    bool, Option("--sandbox", help="Keep the bots from your files and the network, with limits.")
]
Memory = Annotated[
    str | None, Option(metavar="SIZE", help="A bot's memory in the sandbox. [default: 512M]")
]
TlsCert = Annotated[str, Option(metavar="FILE", help="Use TLS, with this PEM certificate chain.")]
Private = Annotated[
    bool, Option("--private", help="Watching needs a bot's token or the admin token.")
]
Web = Annotated[
    str | None,
    Option(
        metavar="HOST:PORT",
        help="Where the web page is. [default: 127.0.0.1:8080, or any free port]",
    ),
]
WebHosts = Annotated[
    list[str] | None,
    Option("--web-host", metavar="NAME", help="The page's name behind a proxy. Repeatable."),
]
TlsKey = Annotated[str, Option(metavar="FILE", help="The certificate's private key.")]
Insecure = Annotated[
    bool, Option("--insecure", help="Listen beyond loopback without TLS. Tokens travel in clear.")
]


class RunFlags(NamedTuple):
    """The flags that say where a run is played."""

    cluster: str | None
    listen: str | None
    tls_cert: str
    tls_key: str
    insecure: bool
    log_dir: Path
    cores: int | None = None

    def check(self, server: str | None = None) -> None:
        """Raise InputError if they name more than one place."""
        listens = self.listen or self.tls_cert or self.tls_key or self.insecure
        check_cores_or_cluster(self.cores, self.cluster)
        if self.cores and (server or listens):
            raise InputError(
                "with --cores, each worker has its own referee: "
                "leave out --cores, or else --server, --listen and TLS"
            )
        if self.cluster is not None and (server or listens):
            raise InputError(
                "with --cluster, each worker has its own referee: "
                "leave out --server, --listen and TLS"
            )
        if server and listens:
            raise InputError(
                "with --server, bots connect to that server: leave out --listen and TLS"
            )


def check_cores_or_cluster(cores: int | None, cluster: str | None) -> None:
    if cores and cluster is not None:
        raise InputError("a cluster uses its own workers' cores: leave out --cores or --cluster")


def with_arguments_of(
    make: Callable[..., object], command: Callable[..., None]
) -> Callable[..., None]:
    """Typer reads a command's signature, so `make`'s arguments are put in the place of **own."""
    *shared, _ = inspect.signature(command).parameters.values()
    every = [*shared, *inspect.signature(make).parameters.values()]
    in_order = sorted(every, key=lambda parameter: parameter.kind)
    command.__signature__ = inspect.Signature(in_order)  # type: ignore[attr-defined]
    command.__doc__ = make.__doc__
    return command


def read_cores(text: str | None) -> int | None:
    """The number that `--cores` asks for."""
    if text is None:
        return None
    word, usable = text.strip().lower(), usable_cpus()
    if word == "auto":
        return usable
    if not re.fullmatch("0*[1-9][0-9]{0,8}", word):
        raise InputError(f"cannot read --cores {quoted(text)}: give a whole number from 1, or auto")
    if int(word) > usable:
        raise InputError(f"--cores {word} is more than the {usable} that there are: give auto")
    return int(word)


def read_sandbox(sandbox: bool, memory: str | None) -> SandboxLimits | None:
    """The limits that `--sandbox` and `--memory` ask for."""
    if memory is not None and not sandbox:
        raise InputError("--memory holds only in a sandbox: add --sandbox")
    return read_limits(Limits(memory=memory or "")) if sandbox else None


def read_rules(given: list[str] | None) -> dict[str, str]:
    """The rule options in `--rule KEY=VALUE` flags."""
    rules: dict[str, str] = {}
    for text in given or ():
        key, equals, value = (part.strip().lower() for part in text.partition("="))
        key = key.replace("-", "_")  # as a tournament's file allows
        if not equals:
            raise InputError(f"cannot read the rule {quoted(text)}: write it as KEY=VALUE")
        if rules.setdefault(key, value) != value:
            raise InputError(f"the rule {quoted(key)} is given twice")
    return rules
