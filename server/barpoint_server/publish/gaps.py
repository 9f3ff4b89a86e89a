"""What a site's own record and figures show to be missing, though no list names it."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

from barpoint_referee.errors import quoted
from barpoint_referee.text.narration import counted
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.pairing import fixed_rounds
from barpoint_referee.tournament.schedule import Format
from barpoint_server.web.documents import Document

_OUTCOMES = ("wins", "draws", "losses")


def gaps_in_rounds(ledger: Ledger) -> Iterator[str]:
    """The ties that the plan calls for."""
    plan, name = ledger.plan, quoted(ledger.plan.name)
    if plan.format.goes_by_results:
        for each in ledger.rounds if plan.format is Format.SWISS else ledger.rounds[:1]:
            placed = {*itertools.chain(*each.ties), *each.byes, *ledger.withdrawn}
            placed.update(bot for bot, first in ledger.late.items() if first > each.number)
            for bot in itertools.filterfalse(placed.__contains__, plan.bots):
                yield f"the tie of {bot} in round {each.number} of {name}"
        return
    paired = {frozenset(tie.bots) for tie in ledger.ties}
    # Those of the rounds that are stored, as a tournament may not have begun.
    for each in fixed_rounds(ledger)[: len(ledger.rounds)]:
        for tie in each.ties:
            if frozenset(tie) not in paired:
                yield f"the tie {' v '.join(tie)} of {name}"


def gaps_in_finished(ledger: Ledger) -> Iterator[str]:
    """Of a tournament that is said to be over. That finds rematches and deciders too."""
    name = quoted(ledger.plan.name)
    for tie in ledger.ties:
        for fixture in itertools.islice(ledger.due(tie), 1):
            place = f"slot {fixture.slot} of round {tie.round} of {name}"
            yield f"the match in {place}, {' v '.join(tie.bots)}"
    if ledger.all_played and not ledger.finished:
        yield f"round {len(ledger.rounds) + 1} of {name}"


def gaps_in_figures(path: str, stored: Any, right: Document) -> Iterator[str]:
    """The matches that a stored document counts, and the logs do not give."""
    with contextlib.suppress(LookupError, TypeError):  # comparing the two reports such damage
        if path.startswith("data/standings/"):
            yield from _in_standings(stored, right)
        elif path.startswith("data/teams/"):
            yield from _in_team(stored, right)


def _in_standings(stored: Any, right: Document) -> Iterator[str]:
    if stored["matches"] <= right["matches"]:
        return
    for claimed, each in zip(stored["rounds"], right["rounds"], strict=False):
        for told, tie in zip(claimed["ties"], each["ties"], strict=False):
            if told["remaining"] < tie["remaining"]:
                where = f"round {each['number']} of {quoted(right['name'])}"
                yield f"a match of {where}, {' v '.join(tie['bots'])}, which the standings count"


def _in_team(stored: Any, right: Document) -> Iterator[str]:
    played = {each["name"]: sum(each[key] for key in _OUTCOMES) for each in right["opponents"]}
    for each in stored["opponents"]:
        lost = sum(each[key] for key in _OUTCOMES) - played.get(each["name"], 0)
        if isinstance(lost, int) and lost > 0:
            bots = " v ".join(sorted([right["name"], each["name"]]))
            yield f"{counted(lost, 'rated match', 'rated matches')} of {bots}, by a team's record"
