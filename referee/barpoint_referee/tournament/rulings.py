"""Checking a host's ruling, and putting it in words."""

from collections.abc import Sequence

from barpoint.v1 import tournament_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.clock import read_clock
from barpoint_referee.match.results import MatchResult
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.plan import read_no_show
from barpoint_referee.tournament.schedule import Format


def check_ruling(
    ruling: tournament_pb2.Ruling, ledger: Ledger, results: Sequence[MatchResult]
) -> None:
    """Raise InputError unless the ruling makes sense now. Ids and names are made exact."""
    limits.check_reason(ruling.reason)
    match ruling.WhichOneof("kind"):
        case "pause" | "resume":
            pass
        case "set":
            _check_terms(ruling.set)
        case "withdraw":
            ruling.withdraw.bot = _entrant(ruling.withdraw.bot, ledger)
        case "replace":
            _check_replace(ruling.replace, ledger)
        case "rematch":
            _check_rematch(ruling.rematch, ledger, results)
        case "award":
            result = _open_to_ruling(ruling.award.match_id, ledger, results)
            ruling.award.match_id = result.match_id
            first, second = (seat.bot for seat in result.seats)
            if ruling.award.winner:
                if not (winner := limits.find_name(ruling.award.winner, (first, second))):
                    raise InputError(f"that match was between {quoted(first)} and {quoted(second)}")
                ruling.award.winner = winner
        case _:
            raise InputError("the ruling is of no kind that this referee knows")


def describe_ruling(ruling: tournament_pb2.Ruling) -> str:
    match ruling.WhichOneof("kind"):
        case "pause":
            return "paused"
        case "resume":
            return "resumed"
        case "set":
            terms = (("clock", ruling.set.clock), ("no_show", ruling.set.no_show))
            return " and ".join(f"{key} set to {value}" for key, value in terms if value)
        case "withdraw":
            fate = "are void" if ruling.withdraw.void_results else "stand"
            return f"{ruling.withdraw.bot} withdrawn; its results {fate}"
        case "rematch":
            return f"rematch of {', '.join(ruling.rematch.match_ids)}"
        case "award":
            outcome = f"awarded to {ruling.award.winner}" if ruling.award.winner else "ruled a draw"
            return f"match {ruling.award.match_id} {outcome}"
        case "replace":
            bot, digest = ruling.replace.bot, ruling.replace.digest
            return (
                f"{bot} has other code, {digest[:12]}" if digest else f"{bot} may change its code"
            )
    return "a ruling that this version of Barpoint does not know"


def _entrant(name: str, ledger: Ledger) -> str:
    if found := limits.find_name(name, ledger.plan.bots):
        return found
    raise InputError(f"{quoted(name)} is not in this tournament")


def _check_replace(replace: tournament_pb2.ReplaceRuling, ledger: Ledger) -> None:
    replace.bot = _entrant(replace.bot, ledger)
    if replace.bot in ledger.plan.remote:
        raise InputError(f"{quoted(replace.bot)} is a remote bot, whose code Barpoint never sees")
    if replace.digest:
        raise InputError("leave the digest out: it is taken when the tournament is carried on")


def _check_terms(terms: tournament_pb2.SetRuling) -> None:
    if not (terms.clock or terms.no_show):
        raise InputError("nothing to set: give --clock or --no-show")
    if terms.clock:
        terms.clock = str(read_clock(terms.clock))
    if terms.no_show:
        read_no_show(terms.no_show)


def _check_rematch(
    rematch: tournament_pb2.RematchRuling, ledger: Ledger, results: Sequence[MatchResult]
) -> None:
    if not rematch.match_ids:
        raise InputError("name a match to play again")
    found = [_open_to_ruling(given, ledger, results) for given in rematch.match_ids]
    for result in found:
        if gone := ledger.withdrawn.intersection(seat.bot for seat in result.seats):
            raise InputError(f"{quoted(min(gone))} is withdrawn, so it cannot play again")
    rematch.match_ids[:] = dict.fromkeys(result.match_id for result in found)


def _open_to_ruling(given: str, ledger: Ledger, results: Sequence[MatchResult]) -> MatchResult:
    start = given.strip().lower()
    found = [result for result in results if start and result.match_id.startswith(start)]
    if not found:
        raise InputError(f"{quoted(given)} is not a finished match of this tournament")
    if len(found) > 1:
        raise InputError(f"{quoted(given)} begins several ids: give more of it")
    result = found[0]
    if result.match_id in ledger.set_aside:
        raise InputError(f"match {result.match_id} has already been set aside for a rematch")
    if void := ledger.voided.intersection(seat.bot for seat in result.seats):
        raise InputError(f"the results of {quoted(min(void))} are void, this match among them")
    if ledger.plan.format is Format.KNOCKOUT and result.round < len(ledger.rounds):
        raise InputError(
            f"round {result.round + 1} is already paired, so round {result.round} stands: "
            "pause a knockout to keep a round open"
        )
    return result
