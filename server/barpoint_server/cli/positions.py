"""`legal` and `ask`: questions about one position."""

from typing import Annotated

from typer import Argument, Exit, Option

from barpoint_referee.errors import InputError
from barpoint_server.cli import options

Variant = Annotated[str | None, Argument(metavar="VARIANT", help=options.VARIANT_HELP)]
Position = Annotated[
    str | None,
    Argument(
        metavar="POSITION",
        help="SIDE | SIDE, with the seat to act first. In backgammon, also a GNU ID or an XGID.",
    ),
]


def legal(
    variant: Variant = None,
    position: Position = None,
    dice: options.Dice = None,
    rule: options.Rules = None,
    batch: Annotated[
        bool, Option("--batch", help="Answer one JSON line for each on stdin.")
    ] = False,
    json: options.Json = False,
) -> None:
    """List the legal actions in a position. Each comes with the position after it."""
    from barpoint_server.check import ask as puzzles
    from barpoint_server.cli.display.output import note, print_json
    from barpoint_server.cli.legal_batch import answer_batch

    if batch:
        if variant or dice or rule:
            raise InputError("with --batch, each line gives its own variant, position and dice")
        raise Exit(answer_batch())
    if variant is None or position is None:
        raise InputError('give a variant and a position, as in: grasshopper "in:14 | in:14"')
    listed = puzzles.read_puzzle(variant, position, dice, options.read_rules(rule)).listing()
    if json:
        print_json(listed)
    elif not listed["actions"]:
        note("No legal action: the referee passes this seat.")
    else:
        width = max(map(len, listed["actions"]))
        for action, result in zip(listed["actions"], listed["results"], strict=True):
            print(f"{action:<{width}}  {result}")


def ask(
    bot: options.BotToStart,
    variant: Variant = None,
    position: Position = None,
    dice: options.Dice = None,
    rule: options.Rules = None,
    match: Annotated[
        str | None, Option(metavar="ID", help=f"{options.MATCH_HELP} Or an exported file.")
    ] = None,
    seq: Annotated[
        int | None, Option(metavar="N", help="The prompt's seq: the event before the decision.")
    ] = None,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
    json: options.Json = False,
) -> None:
    """Put one position to a bot. A Python bot runs in this process, so a debugger works."""
    from barpoint_client.specs import read_bot
    from barpoint_referee.text.narration import printable
    from barpoint_server.check import ask as puzzles
    from barpoint_server.cli.display.output import print_json

    spec = read_bot(bot)
    if match is not None and seq is not None and not (variant or dice or rule):
        from barpoint_server.cli.sources import load_log, locate_logs

        puzzle = puzzles.puzzle_in_log(load_log(match, locate_logs(db, server, token, ca)), seq)
    elif variant is not None and position is not None and match is None and seq is None:
        puzzle = puzzles.read_puzzle(variant, position, dice, options.read_rules(rule))
    else:
        raise InputError("give either VARIANT and POSITION, or --match and --seq")
    reply = puzzle.put_to(spec)
    if json:
        print_json(reply._asdict())
    elif reply.error:
        print(printable(f"{spec.name} did not give a legal answer: {reply.error}"))
    else:
        print(printable(f"{reply.action}  # {reply.comment}" if reply.comment else reply.action))
    raise Exit(1 if reply.error else 0)
