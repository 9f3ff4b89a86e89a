"""Whether a plan is the one that a stored tournament has."""

import shlex
from collections.abc import Iterator

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.plan import DEFAULT_NO_SHOW, REMOTE, Plan

_START_AFRESH = "that cannot change once it has begun, so change it back or choose a new name"


def check_unchanged(given: Plan, stored: Ledger) -> None:
    """Raise InputError at the first difference. A plan may follow the host's rulings, or not."""
    for difference, remedy in _differences(given, stored):
        raise InputError(f"{quoted(given.name)} is already stored, but {difference}: {remedy}")


def new_code(given: Plan, stored: Ledger) -> dict[str, str]:
    """The digests of the bots that may still play, and have other code than they had."""
    return {
        bot: digest
        for bot, digest in given.digests.items()
        if digest != stored.digests.get(bot, digest) and bot not in stored.withdrawn
    }


def _differences(given: Plan, ledger: Ledger) -> Iterator[tuple[str, str]]:
    stored = ledger.plan
    if changed := list(_changed_terms(given, stored)):  # all, since one may follow from another
        yield ", and ".join(changed), _START_AFRESH
    if (clock := given.terms.clock) not in (stored.terms.clock, ledger.terms.clock):
        remedy = _command("set", stored, "--clock", str(clock))
        yield f"clock was {ledger.terms.clock} and is now {clock}", remedy
    if given.no_show_ms not in (stored.no_show_ms, ledger.no_show_ms):
        wait = given.message.no_show or DEFAULT_NO_SHOW
        yield f"no_show is now {wait}", _command("set", stored, "--no-show", wait)
    yield from _bot_differences(given, ledger)
    if changed := [bot for bot in new_code(given, ledger) if bot not in ledger.replaceable]:
        commands = (
            shlex.join(["barpoint", "tournament", "replace", stored.name, b]) for b in changed
        )
        yield (
            f"the code of {' and '.join(map(quoted, changed))} has changed",
            f"change it back, choose a new name, or allow it with: {' && '.join(commands)}",
        )


def _changed_terms(given: Plan, stored: Plan) -> Iterator[str]:
    now = _fixed_terms(given)
    for key, before in _fixed_terms(stored).items():
        if now[key] != before:
            secret = key == "seed"
            yield "its seed differs" if secret else f"{key} was {before} and is now {now[key]}"
    # The usual number of rounds also changes with the bots, which is reported as that.
    if given.message.rounds != stored.message.rounds and given.rounds != stored.rounds:
        yield f"rounds was {stored.rounds} and is now {given.rounds}"


def _bot_differences(given: Plan, ledger: Ledger) -> Iterator[tuple[str, str]]:
    before, now = ({b.name: b.spec or REMOTE for b in p.message.bots} for p in (ledger.plan, given))
    for name, spec in now.items():
        if name not in before:
            yield f"the bot {quoted(name)} is new", _START_AFRESH
        elif spec != before[name]:
            yield (
                f"{quoted(name)} was {quoted(before[name])} and is now {quoted(spec)}",
                _START_AFRESH,
            )
    for name in before:
        if name not in now and name not in ledger.withdrawn:
            yield f"the bot {quoted(name)} is gone", _command("withdraw", ledger.plan, name)
    if [name for name in before if name in now] != list(now):
        yield "the bots are in another order", _START_AFRESH


def _fixed_terms(plan: Plan) -> dict[str, object]:
    terms, message = plan.terms, plan.message
    return {
        "variant": terms.variant.name,
        "rules": " ".join(map("=".join, terms.variant.rules.items())),
        "format": plan.format.value,
        "sprt": " ".join(map(str, plan.sprt)) if plan.sprt else "off",
        "paired": str(plan.paired).lower(),
        "matches": plan.matches,
        "points": terms.points,
        "illegal_limit": terms.illegal_limit,
        "random_opening": terms.random_opening,
        "max_decisions": terms.max_decisions,
        "luck": str(bool(plan.judge)).lower(),
        "sandbox": str(message.sandbox).lower(),
        "seed": message.seed if message.HasField("seed") else None,
    }


def _command(verb: str, plan: Plan, *words: str) -> str:
    return "make that change with: " + shlex.join(
        ["barpoint", "tournament", verb, plan.name, *words]
    )
