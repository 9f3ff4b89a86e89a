"""`barpoint ask`."""

from typing import Annotated

from typer import Exit, Option

from barpoint_client.specs import read_bot
from barpoint_referee.errors import InputError
from barpoint_referee.text.narration import printable
from barpoint_server.bots.builds import prepare_alone
from barpoint_server.check.ask import ask
from barpoint_server.check.question import question_in_log, read_question
from barpoint_server.cli import options
from barpoint_server.cli.display.output import print_json
from barpoint_server.cli.host.location import Location, locate_logs


def command(
    bot: options.BotToStart,
    variant: options.VariantIfAny = None,
    position: options.Position = None,
    dice: options.Dice = None,
    rule: options.Rules = None,
    match: Annotated[
        str | None, Option(metavar="ID", help=f"{options.MATCH_HELP} Or a JSONL or .mat file.")
    ] = None,
    seq: Annotated[
        int | None, Option(metavar="N", help="The prompt's seq: the event before the decision.")
    ] = None,
    file: Annotated[
        str | None, Option("--file", metavar="FILE", help="The file that has that match.")
    ] = None,
    sandbox: options.Sandbox = False,
    memory: options.Memory = None,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
    json: options.Json = False,
) -> None:
    spec = read_bot(bot)
    if match is not None and seq is not None and not (variant or dice or rule):
        location = locate_logs(db, server, token, ca) if file is None else Location(file)
        log = location.load_log(match) if file is None else location.load_log(file, match)
        question = question_in_log(log, seq)
    elif variant is not None and position is not None and (match, seq, file) == (None, None, None):
        question = read_question(variant, position, dice, options.read_rules(rule))
    else:
        raise InputError("give either VARIANT and POSITION, or --match and --seq")
    reply = ask(question, prepare_alone(spec, options.read_sandbox(sandbox, memory)))
    if json:
        print_json(reply._asdict())
    elif reply.error:
        print(printable(f"{spec.name} did not give a legal answer: {reply.error}"))
    else:
        print(printable(f"{reply.action}  # {reply.comment}" if reply.comment else reply.action))
    raise Exit(1 if reply.error else 0)
