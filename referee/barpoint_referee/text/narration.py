"""Events in words."""

from collections.abc import Sequence

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.match import wire
from barpoint_referee.rules.notation import write_dice

PLAYED_OUT = (game_pb2.ENDING_NORMAL, game_pb2.ENDING_MAX_DECISIONS)
_DIGEST_SHOWN = 8


def printable(text: str) -> str:
    """Someone's text, with anything that could steer a terminal or break a line spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number and its noun, as in `1 point` and `2 points`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def short_digest(digest: str) -> str:
    """Enough of a digest for people to tell two programs apart."""
    return digest[:_DIGEST_SHOWN]


def describe(
    event: event_pb2.Event, started: event_pb2.MatchStarted, *, comment: bool = True
) -> str:
    """One line for an event of the match that `started` announces."""
    bots = started.bots
    match event.WhichOneof("kind"):
        case "match_started":
            text = describe_start(started)
        case "game_started":
            text = _describe_game(event.game_started, bots)
        case "rolled":
            text = f"{_name(bots, event.rolled.seat)} rolls {write_dice(event.rolled.dice)}"
        case "acted":
            text = _describe_action(event.acted, bots)
            text += f"  # {event.acted.comment}" if comment and event.acted.comment else ""
        case "passed":
            text = f"{_name(bots, event.passed.seat)} has no legal move, and is passed"
        case "refused":
            text = f"{_name(bots, event.refused.seat)} is refused: {event.refused.message}"
        case "presence":
            text = _describe_presence(event.presence, bots)
        case "game_ended":
            text = _describe_game_end(event.game_ended, started)
        case "match_ended":
            text = _describe_match_end(event.match_ended, started)
        case _:
            text = "an event that this version of Barpoint does not know"
    return printable(text)


def describe_start(started: event_pb2.MatchStarted) -> str:
    """Who plays what."""
    length = f"to {counted(started.points, 'point')}" if started.points else "one game"
    terms = [started.variant, length, f"clock {describe_clock(started)}"]
    if started.imported:
        length = length if started.points else "a money session"
        terms = [started.variant, length, "imported, with no proof of its dice and no clocks"]
    if started.max_decisions:
        terms.append(f"at most {counted(started.max_decisions, 'decision')} a game")
    if started.HasField("opening"):
        terms.append("from a book's position")
    if started.rematch_of:
        terms.append(f"a rematch of {started.rematch_of}")
    if started.HasField("contest"):
        where = "in a challenge" if started.contest.challenge else "on the ladder"
        terms.append(f"versions {' and '.join(map(str, started.contest.versions))} {where}")
    if started.guest:
        terms.append("unrated, with a person in seat 0")
    return printable(f"{' v '.join(started.bots)}: {', '.join(terms)}")


def imported_note(matches: int) -> str:
    """What a report on many matches says of those that were played elsewhere."""
    return f"Imported, and so with no proof of the dice and no clocks: {matches:,}."


def describe_clock(started: event_pb2.MatchStarted) -> str:
    """The one of both seats, or else each seat's own."""
    return " v ".join(str(wire.clock_from(each)) for each in started.seat_clocks or [started.clock])


def describe_end(bots: Sequence[str], ended: event_pb2.MatchEnded) -> str:
    """Who won the match, and why."""
    winner = wire.winner_of(ended.result)
    score = "-".join(map(str, reversed(ended.score) if winner else ended.score))
    if winner is not None:
        text = f"{_name(bots, winner)} wins the match {score}"
    elif ended.result == game_pb2.RESULT_DRAW:
        text = f"the match is drawn {score}"
    elif ended.ending == game_pb2.ENDING_ABORTED:
        text = "the match is aborted"
    else:
        text = "the match is void"
    return printable(f"{text}: {ended.detail}" if ended.detail else text)


def _describe_game(game: event_pb2.GameStarted, bots: Sequence[str]) -> str:
    rolls = ", ".join(write_dice(roll.dice) for roll in game.opening_rolls)
    crawford = ", the Crawford game" if game.crawford == game_pb2.CRAWFORD_THIS_GAME else ""
    if not rolls:
        return f"game {game.number}{crawford}: nobody rolls"
    first = _name(bots, game.first_seat)
    return f"game {game.number}{crawford}: {first} wins the roll for first move ({rolls})"


def _describe_action(acted: event_pb2.Acted, bots: Sequence[str]) -> str:
    verb = "names " if acted.kind == game_pb2.PROMPT_KIND_NAME_DOUBLE else ""
    text = f"{_name(bots, acted.seat)}: {verb}{acted.action}"
    if acted.cube:
        text += f", and owns the cube at {acted.cube}"
    if acted.by_referee:
        text += " (random opening)"
    if acted.charged_ms:
        text += f" ({_seconds(acted.charged_ms)})"
    return text + _describe_stall(acted.stalled_ms)


def _describe_stall(stalled_ms: int) -> str:
    if not stalled_ms:
        return ""
    return f" (and {_seconds(stalled_ms)} off the clock, while the referee stalled)"


def _describe_presence(presence: event_pb2.Presence, bots: Sequence[str]) -> str:
    if presence.change == event_pb2.PRESENCE_CHANGE_RESTARTED:
        return "the referee restarted"
    if presence.change == event_pb2.PRESENCE_CHANGE_WENT:
        return f"{_name(bots, presence.seat)} is disconnected"
    known = {"version": presence.version, "code": short_digest(presence.digest)}
    program = ", ".join(f"{label} {value}" for label, value in known.items() if value)
    return f"{_name(bots, presence.seat)} is connected" + (f" ({program})" if program else "")


def _describe_game_end(ended: event_pb2.GameEnded, started: event_pb2.MatchStarted) -> str:
    if ended.ending == game_pb2.ENDING_MAX_DECISIONS:
        limit = counted(started.max_decisions, "decision")
        return f"the game is drawn: it was not over after {limit}"
    winner = wire.winner_of(ended.result)
    if winner is None and started.imported:
        return "the game stops, with no result"
    if winner is None:
        return "the game is drawn" if ended.result == game_pb2.RESULT_DRAW else "the game is void"
    text = f"{_name(started.bots, winner)} wins the game and {counted(ended.points, 'point')}"
    if started.imported and ended.ending == game_pb2.ENDING_RESIGNED:
        text += f": {_name(started.bots, 1 - winner)} resigns"
    if ended.thinking_ms:
        loser = _name(started.bots, 1 - winner)
        text += f": {loser} had not answered after {_seconds(ended.thinking_ms)}"
    return text + _describe_stall(ended.stalled_ms)


def _describe_match_end(ended: event_pb2.MatchEnded, started: event_pb2.MatchStarted) -> str:
    if started.imported and ended.result == game_pb2.RESULT_VOID:
        return f"the record stops at {'-'.join(map(str, ended.score))}, with the match unfinished"
    text = describe_end(started.bots, ended)
    if ended.ending in PLAYED_OUT and max(ended.score, default=0) < started.points:
        text += f" (nobody reached {counted(started.points, 'point')} in the games allowed)"
    return text


def _seconds(ms: int) -> str:
    return f"{ms / 1000:.3f} s"


def _name(bots: Sequence[str], seat: int) -> str:
    return bots[seat] if seat < len(bots) else f"seat {seat}"
