"""`barpoint check`."""

import contextlib
from collections import Counter
from typing import Annotated

from typer import Exit, Option

from barpoint_client.specs import read_bot
from barpoint_referee.match.clock import DEFAULT_CLOCK, read_clock
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.text.narration import printable
from barpoint_server.bots.builds import prepare_alone
from barpoint_server.check.checking import Finding, Status, check_bot
from barpoint_server.cli import options
from barpoint_server.cli.display.output import print_json


def command(
    bot: options.BotToCheck,
    variant: Annotated[
        str | None, Option(metavar="V", help=f"Check only this variant. {options.VARIANT_HELP}")
    ] = None,
    clock: Annotated[
        str, Option(metavar="C", help="The clock of every step but the one named clock.")
    ] = str(DEFAULT_CLOCK),
    sandbox: options.Sandbox = False,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    spec = read_bot(bot)
    only = None if variant is None else make_variant(variant).name
    timing = read_clock(clock)
    spec = prepare_alone(spec, options.read_sandbox(sandbox, memory))
    findings = []
    with contextlib.closing(check_bot(spec, only, timing)) as steps:
        for finding in steps:
            findings.append(finding)
            if not json:
                _show(finding)
    counts = Counter(finding.status for finding in findings)
    passed = not counts[Status.FAILED]
    if json:
        print_json({"bot": spec.name, "passed": passed, "steps": [f._asdict() for f in findings]})
    else:
        print("\n" + ", ".join(f"{counts[status]} {status}" for status in Status if counts[status]))
    raise Exit(0 if passed else 1)


def _show(finding: Finding) -> None:
    status = finding.status.upper() if finding.advice else finding.status
    lines = [f"{status:<7}  {finding.name:<15}  {printable(finding.detail)}"]
    if finding.advice:
        lines += [f"{'':9}{finding.advice}", *(f"{'':9}| {line}" for line in finding.output)]
    print(*lines, sep="\n", flush=True)
