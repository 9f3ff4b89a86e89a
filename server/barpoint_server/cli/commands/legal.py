"""`barpoint legal`."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Exit, Option

from barpoint_referee.errors import InputError
from barpoint_referee.text.json_form import to_line
from barpoint_server.check.question import read_question
from barpoint_server.cli import options
from barpoint_server.cli.display.output import note, print_json
from barpoint_server.files.jsonl import read_object
from barpoint_server.support.text_files import STDIN, numbered_lines, where


def command(
    variant: options.VariantIfAny = None,
    position: options.Position = None,
    dice: options.Dice = None,
    rule: options.Rules = None,
    batch: Annotated[
        bool, Option("--batch", help="Answer one JSON line for each on stdin.")
    ] = False,
    json: options.Json = False,
) -> None:
    if batch:
        if variant or dice or rule:
            raise InputError("with --batch, each line gives its own variant, position and dice")
        raise Exit(_answer_batch())
    if variant is None or position is None:
        raise InputError('give a variant and a position, as in: grasshopper "in:14 | in:14"')
    listed = read_question(variant, position, dice, options.read_rules(rule)).listing()
    if json:
        print_json(listed)
    elif not listed["actions"]:
        note("No legal action: the referee passes this seat.")
    else:
        width = max(map(len, listed["actions"]))
        for action, result in zip(listed["actions"], listed["results"], strict=True):
            print(f"{action:<{width}}  {result}")


def _answer_batch() -> int:
    """Answer each JSON line of stdin, and return the exit status. A bad line gets an `error`."""
    status = 0
    for number, line in numbered_lines(STDIN):
        try:
            answer: Mapping[str, object] = _answer_line(read_object(line))
        except InputError as error:
            note(f"barpoint: {where(STDIN, number)}: {error}")
            answer, status = {"error": str(error)}, 2
        print(to_line(answer), flush=True)
    return status


def _answer_line(line: dict[str, Any]) -> dict[str, list[str]]:
    variant, position, rules = line.get("variant"), line.get("position"), line.get("rules") or {}
    if not (isinstance(variant, str) and isinstance(position, str) and isinstance(rules, dict)):
        raise InputError("give variant and position as text, and any rules as an object")
    dice = "" if line.get("dice") is None else line["dice"]
    dice = "-".join(map(_as_text, dice)) if isinstance(dice, list) else str(dice)
    listed = read_question(
        variant, position, dice, {k: _as_text(v) for k, v in rules.items()}
    ).listing()
    if "scored" not in position.lower():
        # A move generator that is tested without that mark need not keep track of it.
        listed["results"] = [result.replace(" scored", "") for result in listed["results"]]
    return listed


def _as_text(value: object) -> str:
    """A JSON value as it would be typed. Some writers give every number a decimal point."""
    return f"{value:g}" if isinstance(value, float) else str(value)
