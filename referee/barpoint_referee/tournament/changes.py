"""How a plan differs from the one that a stored tournament has, and whether it may."""

import shlex
from collections.abc import Iterable, Iterator

from barpoint.v1.tournament_pb2 import EnterRuling, MoreMatchesRuling, ReplaceRuling, Ruling
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.plan import DEFAULT_NO_SHOW, MOST_BOTS, REMOTE, Plan
from barpoint_referee.tournament.schedule import Format

_START_AFRESH = "that cannot change once it has begun, so change it back or choose a new name"
_OR_WITHDRAW = "change it back, choose a new name, or first withdraw the one that is gone"
_NEEDS_TRUST = "its dice can be read in the logs so far, so that needs trusted = true"
_UNSHOWN = {"seed": "its seed differs", "openings": "its openings differ"}


def asks_for_more(given: Plan, stored: Plan) -> bool:
    """Whether it has more matches or a new bot. `rulings_for` then needs the rounds and results."""
    return given.matches > stored.matches or not set(stored.bots).issuperset(given.bots)


def rulings_for(given: Plan, stored: Ledger) -> list[Ruling]:
    """Those that carry a tournament on with this plan, which may follow the host's or not.

    Raises InputError at the first difference that none can make.
    """
    for difference, remedy in _differences(given, stored):
        raise InputError(f"{quoted(given.name)} is already stored, but {difference}: {remedy}")
    plan = stored.plan
    rulings = [
        Ruling(replace=ReplaceRuling(bot=bot, digest=digest))
        for bot, digest in _new_code(given, stored).items()
    ]
    if given.matches > plan.matches:
        more = MoreMatchesRuling(matches=given.matches, matches_before=plan.matches)
        rulings.append(Ruling(extend=more))
    late = (bot for bot in given.message.bots if bot.name not in plan.bots)
    for own_round, bot in enumerate(late, start=plan.rounds + 1):
        first_round = len(stored.rounds) + 1 if plan.format is Format.SWISS else own_round
        rulings.append(Ruling(enter=EnterRuling(bot=bot, round=first_round)))
    return rulings


def _new_code(given: Plan, stored: Ledger) -> dict[str, str]:
    """The digests of the bots that may still play, and have other code than they had."""
    return {
        bot: digest
        for bot, digest in given.digests.items()
        if digest != stored.digests.get(bot, digest) and bot not in stored.withdrawn
    }


def _differences(given: Plan, ledger: Ledger) -> Iterator[tuple[str, str]]:
    stored = ledger.plan
    if changed := list(_changed_terms(given, stored)):  # all, since one may follow from another
        by_default = given.paired != stored.paired and given.matches > stored.matches
        keep = f"to raise matches, keep paired = {str(stored.paired).lower()}"
        yield ", and ".join(changed), keep if by_default and len(changed) == 1 else _START_AFRESH
    if given.matches != stored.matches and (why := _why_no_other_size(given, ledger)):
        yield f"matches was {stored.matches} and is now {given.matches}", why
    if (clock := given.terms.clock) not in (stored.terms.clock, ledger.terms.clock):
        remedy = _command("set", stored, "--clock", str(clock))
        yield f"clock was {ledger.terms.clock} and is now {clock}", remedy
    if given.no_show_ms not in (stored.no_show_ms, ledger.no_show_ms):
        wait = given.message.no_show or DEFAULT_NO_SHOW
        yield f"no_show is now {wait}", _command("set", stored, "--no-show", wait)
    yield from _bot_differences(given, ledger)
    new_code = _new_code(given, ledger)
    if new_code and _has_shown_its_dice(given):
        yield _code_has_changed(new_code), _NEEDS_TRUST
    if changed := [bot for bot in new_code if bot not in ledger.replaceable]:
        commands = (
            shlex.join(["barpoint", "tournament", "replace", stored.name, b]) for b in changed
        )
        yield (
            _code_has_changed(changed),
            f"change it back, choose a new name, or allow it with: {' && '.join(commands)}",
        )


def _code_has_changed(bots: Iterable[str]) -> str:
    return f"the code of {' and '.join(map(quoted, bots))} has changed"


def _changed_terms(given: Plan, stored: Plan) -> Iterator[str]:
    now = _fixed_terms(given)
    for key, before in _fixed_terms(stored).items():
        if now[key] != before:
            yield _UNSHOWN.get(key, f"{key} was {before} and is now {now[key]}")
    # The usual number of rounds also changes with the bots, which is reported as that.
    if given.message.rounds != stored.message.rounds and given.rounds != stored.rounds:
        yield f"rounds was {stored.rounds} and is now {given.rounds}"


def _why_no_other_size(given: Plan, ledger: Ledger) -> str:
    if given.matches < ledger.plan.matches:
        return "it can only be raised, so change it back or choose a new name"
    if given.format.goes_by_results:
        return (
            f"a {given.format.value} is paired by the results of its ties, which more matches "
            "could overturn, so change it back or choose a new name"
        )
    if ledger.sprt and ledger.sprt.verdict:
        return "its SPRT has a verdict, which is final, so change it back or choose a new name"
    return ""


def _why_no_entry(name: str, given: Plan, ledger: Ledger) -> str:
    plan = ledger.plan
    if plan.format is Format.KNOCKOUT:
        return "a knockout's bracket is fixed at its start"
    if plan.sprt:
        return "an SPRT compares the two bots that it began with"
    if plan.format is Format.SWISS and len(ledger.rounds) == plan.rounds:
        return "every round is already paired"
    if len({*plan.bots, *given.bots}) > MOST_BOTS:
        return f"a tournament has at most {MOST_BOTS} bots, the withdrawn among them"
    others = (bot for bot in (*plan.bots, *given.bots) if bot != name)
    if alike := limits.find_name(name, others):
        return f"its name is too like {quoted(alike)}"
    return _NEEDS_TRUST if _has_shown_its_dice(given) else ""


def _has_shown_its_dice(given: Plan) -> bool:
    """A sandbox hides shared dice from a bot, but not from whoever writes its code later."""
    return given.message.same_dice and given.terms.variant.has_dice and not given.message.trusted


def _bot_differences(given: Plan, ledger: Ledger) -> Iterator[tuple[str, str]]:
    before, now = ({b.name: b.spec or REMOTE for b in p.message.bots} for p in (ledger.plan, given))
    runner = ledger.plan.bots[0]
    if given.format is Format.GAUNTLET and runner in given.bots[1:]:
        yield f"its first bot is now {quoted(given.bots[0])}", f"put {quoted(runner)} first again"
    gone = [name for name in before if name not in now and name not in ledger.withdrawn]
    for name, spec in now.items():
        if name not in before:
            if why := _why_no_entry(name, given, ledger):
                yield f"the bot {quoted(name)} is new", why
            for other in gone:  # most likely a renamed bot, or another run under an old name
                remedy = _START_AFRESH if len(before) == 2 else _OR_WITHDRAW
                yield f"the bot {quoted(name)} is new, and {quoted(other)} is gone", remedy
        elif spec != before[name]:
            yield (
                f"{quoted(name)} was {quoted(before[name])} and is now {quoted(spec)}",
                _START_AFRESH,
            )
        elif (own := given.clocks.get(name)) != (was := ledger.plan.clocks.get(name)):
            clocks = f"{was or 'not set'} and is now {own or 'not set'}"
            yield f"the clock for {quoted(name)} was {clocks}", _START_AFRESH
    for name in gone:
        yield f"the bot {quoted(name)} is gone", _command("withdraw", ledger.plan, name)
    seeded = ledger.first_plan.bots  # a late entrant comes last, wherever its line is
    if [name for name in seeded if name in now] != [name for name in now if name in seeded]:
        yield "the bots are in another order", _START_AFRESH


def _fixed_terms(plan: Plan) -> dict[str, object]:
    terms, message = plan.terms, plan.message
    return {
        "variant": terms.variant.name,
        "rules": " ".join(map("=".join, terms.variant.rules.items())),
        "format": plan.format.value,
        "sprt": " ".join(map(str, plan.sprt)) if plan.sprt else "off",
        "paired": str(plan.paired).lower(),
        "same_dice": str(message.same_dice).lower(),
        "openings": list(message.openings),
        "shuffle_openings": str(message.shuffle_openings).lower(),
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
