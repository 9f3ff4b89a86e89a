"""Running a log back through the match machine, to verify it or to carry the match on."""

import math
from collections import deque
from collections.abc import Mapping, Sequence

from google.protobuf import text_format
from google.protobuf.message import Message

from barpoint.v1 import event_pb2, game_pb2, play_pb2
from barpoint_referee.errors import ActionError, InputError, quoted
from barpoint_referee.match import wire
from barpoint_referee.match.answers import RESIGN, Refusal, read_text
from barpoint_referee.match.chance import SECRET_BYTES, Chance
from barpoint_referee.match.imported import ImportedMatch
from barpoint_referee.match.machine import Decision, Match
from barpoint_referee.match.notes import NO_NOTES, notes_in
from barpoint_referee.match.terms import lineup_from, terms_from
from barpoint_referee.rules.game import Dice
from barpoint_referee.rules.variant import Actions

# Words for people, which a later release may put differently. An action's text is checked by
# playing it, and the rules by playing under them: a later release may have more options.
_NOT_COMPARED = frozenset(
    f"barpoint.v1.{name}"
    for name in (
        *("Event.at", "MatchEnded.detail", "Refused.message"),
        *("Acted.action", "MatchStarted.rules"),
    )
)
_CUBE_KINDS = (game_pb2.PROMPT_KIND_OFFER_CUBE, game_pb2.PROMPT_KIND_ANSWER_CUBE)
# The calendar is not the referee's clock, and may be adjusted. So only a gross gap is a fault.
_LEAST_SHARE = 0.5
_SLACK_MS = 20

_Pick = tuple[Actions, int]  # of a random opening: the choices, and the index of the one taken


class LogError(Exception):
    """A log that the rules, the clocks or the dice could not have produced."""

    def __init__(self, match_id: str, seq: int, fault: str) -> None:
        super().__init__(f"match {match_id}, event {seq}: {fault}")
        self.match_id = match_id
        self.seq = seq
        self.fault = fault


class _MismatchError(Exception):
    """A fault in the event at hand."""


def replay(
    events: Sequence[event_pb2.Event],
    secret: bytes | None = None,
    seed_secret: bytes = b"",
    *,
    allow_imported: bool = False,
) -> Match:
    """The match that a whole log leaves behind. Raises LogError at the first event that is wrong.

    The dice are recomputed from the log's own secrets, or else from those given. An unfinished
    log without either has its dice taken on trust. So has an imported one, which is therefore
    refused unless the caller allows it.
    """
    if not events:
        raise LogError("?", 1, "it is missing: the log is empty")
    match: Match | None = None
    picks: deque[_Pick] = deque()
    expected: list[event_pb2.Event] = []
    for seq, event in enumerate(events, start=1):
        try:
            if event.seq != seq:
                raise _MismatchError(f"it is missing: the log has event {event.seq} in its place")
            if match is None:
                match = _announce(events, secret, seed_secret, picks, allow_imported)
            elif not expected:
                _apply(match, event)
            expected += match.take_events()
            wanted = expected.pop(0)
            _drop_newer_fields(events[0].match_started, wanted, event)
            _compare(wanted, event)
            _check_pick(wanted.acted, event.acted.action, picks)
        except (_MismatchError, InputError) as error:
            raise LogError(events[0].match_id, seq, str(error)) from None
    assert match is not None
    if expected:
        fault = f"it is missing: the log stops where {expected[0].WhichOneof('kind')} must follow"
        raise LogError(match.id, len(events) + 1, fault)
    if isinstance(match.chance, _NotedChance):
        match.chance.stop_noting()  # a match that is resumed needs no notes
    if match.ended:
        match.restore_detail(events[-1].match_ended.detail)
    return match


def check_timestamps(events: Sequence[event_pb2.Event], match: Match) -> None:
    """Raise LogError where a decision took far longer than its events lie apart.

    `match` is what these events replay to.
    """
    elapsed_ms, before = 0.0, events[0].at.ToMilliseconds()
    for event in events:
        at = event.at.ToMilliseconds()
        elapsed_ms += at - before if at >= before else math.inf  # the calendar was set back
        before = at
        kind = event.WhichOneof("kind")
        if kind in ("presence", "refused"):  # the same decision is still open
            continue
        what, taken_ms = "a decision", event.acted.thinking_ms
        if event.game_ended.ending == game_pb2.ENDING_TIMEOUT:
            loser = 0 if wire.winner_of(event.game_ended.result) else 1
            what, taken_ms = "a time-out", match.clocks[loser].used_ms
        if elapsed_ms + _SLACK_MS < _LEAST_SHARE * taken_ms:
            raise LogError(
                match.id,
                event.seq,
                f"it is {what} after {taken_ms} ms, but comes {elapsed_ms:.0f} ms after its prompt",
            )
        elapsed_ms = 0


def _announce(
    events: Sequence[event_pb2.Event],
    secret: bytes | None,
    seed_secret: bytes,
    picks: deque[_Pick],
    allow_imported: bool,
) -> Match:
    if not events[0].HasField("match_started"):
        raise _MismatchError("a log must begin with match_started")
    started = events[0].match_started
    terms = terms_from(started)
    if started.rules_revision != terms.variant.revision:
        raise _MismatchError(
            f"it was played under revision {started.rules_revision} of the rules, "
            f"and this version of Barpoint has revision {terms.variant.revision}"
        )
    if started.imported and not allow_imported:
        raise _MismatchError("it is marked as imported, so its dice have no proof")
    if started.imported:  # any other term, such as a tournament, then fails the comparison
        players = lineup_from(started).bots
        return ImportedMatch(events[0].match_id, players, started.points, started.rules)
    if last := next((event for event in events if event.HasField("match_ended")), None):
        secret = _revealed_secret(last, started.dice_commitment)
        seed_secret = _read_secret(last.match_ended.seed_secret)
    chance = _LoggedChance(events) if secret is None else _NotedChance(secret, seed_secret, picks)
    return Match(events[0].match_id, terms, lineup_from(started), chance)


def _revealed_secret(last: event_pb2.Event, commitment: str) -> bytes:
    secret = _read_secret(last.match_ended.dice_secret)
    if not secret or Chance(secret).commitment() != commitment:
        fault = "the dice secret is not the one that the first event commits to"
        raise LogError(last.match_id, last.seq, fault)
    return secret


def _read_secret(text: str) -> bytes:
    """Empty unless the text is a secret."""
    try:
        secret = bytes.fromhex(text)
    except ValueError:
        return b""
    return secret if len(secret) == SECRET_BYTES else b""


def _apply(match: Match, event: event_pb2.Event) -> None:
    """Give the match the input that makes it log this event."""
    if match.ended:
        raise _MismatchError("the match is already over")
    if isinstance(match, ImportedMatch):
        _apply_imported(match, event)
        return
    match event.WhichOneof("kind"):
        case "presence":
            _apply_presence(match, event.presence)
        case "acted":
            _apply_action(match, event.acted)
        case "refused":
            _apply_refusal(match, event.refused)
        case "game_ended" if event.game_ended.ending == game_pb2.ENDING_TIMEOUT:
            _apply_time_out(match, event.game_ended)
        case "game_ended":
            _apply_ending(match, event.game_ended.ending, event.game_ended.result)
        case "match_ended":
            _apply_ending(match, event.match_ended.ending, event.match_ended.result)
        case None:
            raise _MismatchError("its kind is unknown to this version of Barpoint")
        case kind:
            raise _MismatchError(f"the rules call for no {kind} here")


def _apply_imported(match: ImportedMatch, event: event_pb2.Event) -> None:
    match event.WhichOneof("kind"):
        case "game_started":
            rolls = event.game_started.opening_rolls
            match.start_game(_two_dice(rolls[-1].dice) if rolls else None)
        case "rolled":
            match.roll(event.rolled.seat, _two_dice(event.rolled.dice))
        case "acted":
            match.act(event.acted.seat, event.acted.action)
        case "game_ended" if (winner := wire.winner_of(event.game_ended.result)) is not None:
            match.win_game(winner, event.game_ended.points)
        case "game_ended":
            match.leave_game()
        case "match_ended":
            match.stop()
        case kind:
            raise _MismatchError(f"the rules call for no {kind or 'unknown event'} here")


def _two_dice(dice: Sequence[int]) -> Dice:
    if len(dice) != 2 or not all(1 <= die <= 6 for die in dice):
        raise _MismatchError("a roll of two dice from 1 to 6 must follow")
    return dice[0], dice[1]


def _apply_presence(match: Match, presence: event_pb2.Presence) -> None:
    if presence.change == event_pb2.PRESENCE_CHANGE_RESTARTED:
        match.restart()
        return
    if presence.seat not in (0, 1):
        raise _MismatchError(f"there is no seat {presence.seat}")
    match.restore_away(presence.seat, presence.away_left_ms)
    if presence.change == event_pb2.PRESENCE_CHANGE_CAME:
        match.arrive(presence.seat, 0, presence.instance, presence.version, presence.digest)
    else:
        match.leave(presence.seat, 0)


def _apply_action(match: Match, acted: event_pb2.Acted) -> None:
    decision = _restore_thinking(match, acted.seat, acted.charged_ms, acted.thinking_ms)
    answer = play_pb2.Answer(seq=decision.seq, action=acted.action)
    if (notes := notes_in(acted)) is not NO_NOTES:
        answer.MergeFrom(play_pb2.Answer(**notes._asdict()))
    if refusal := match.answer(acted.seat, answer, 0, acted.stalled_ms):
        raise _MismatchError(f"the action was not legal: {refusal.message}")


def _apply_refusal(match: Match, refused: event_pb2.Refused) -> None:
    decision = _restore_thinking(match, refused.seat, refused.charged_ms)
    is_legal = not isinstance(read_text(refused.action, decision.actions), Refusal)
    if refused.reason == game_pb2.REJECTION_REASON_UNREADABLE:
        # A later release may read more spellings, but the referee's own were always legal.
        is_legal = is_legal and refused.action in (RESIGN, *decision.actions.texts())
    if is_legal and refused.reason != game_pb2.REJECTION_REASON_TOO_LONG:
        raise _MismatchError(f"{quoted(refused.action)} was refused, but it is legal")
    match.refuse(Refusal(refused.reason, refused.message, refused.action), 0)


def _restore_thinking(match: Match, seat: int, charged_ms: int, thinking_ms: int = 0) -> Decision:
    """Put the logged time on the seat's clock, so that it can answer at time 0."""
    decision = match.decision
    if decision is None or decision.seat != seat:
        raise _MismatchError(f"it was not the turn of seat {seat}")
    clock, lag_ms = match.clocks[seat], match.terms.clock_of(seat).lag_ms
    total = decision.charged_ms + charged_ms
    if clock.allowed_ms is not None and total > clock.allowed_ms:
        raise _MismatchError(f"{total} ms is more than the seat had on its clock")
    match.restore_thinking(lag_ms + total if total else min(thinking_ms, lag_ms))
    return decision


def _apply_time_out(match: Match, ended: event_pb2.GameEnded) -> None:
    allowed = match.clocks[match.decision.seat].allowed_ms if match.decision else None
    if match.decision is None or allowed is None:
        raise _MismatchError("nothing here gives the ending timeout")
    in_time = allowed + match.terms.clock_of(match.decision.seat).lag_ms
    if 0 < ended.thinking_ms <= in_time:
        raise _MismatchError(f"it is a time-out after {ended.thinking_ms} ms of {in_time} ms")
    match.restore_time_out(ended.thinking_ms or in_time + 1, ended.stalled_ms)


def _apply_ending(
    match: Match, ending: game_pb2.Ending.ValueType, result: game_pb2.Result.ValueType
) -> None:
    winner = wire.winner_of(result)
    match.start_clock(0)
    if ending == game_pb2.ENDING_ABORTED:
        match.abort("")
    elif ending == game_pb2.ENDING_CRASHED and winner is not None:
        match.crash(1 - winner, "")
    elif ending == game_pb2.ENDING_NO_SHOW and not match.game_number:
        match.no_show([0, 1] if winner is None else [1 - winner])
    else:
        raise _MismatchError(f"nothing here gives the ending {wire.ending_name(ending)}")


def _drop_newer_fields(
    started: event_pb2.MatchStarted, wanted: event_pb2.Event, logged: event_pb2.Event
) -> None:
    """A log that does not name max_decisions is from before a time-out gave its time."""
    if started.HasField("max_decisions"):
        return
    if wanted.HasField("match_started"):
        wanted.match_started.ClearField("max_decisions")
    elif wanted.game_ended.thinking_ms and not logged.game_ended.thinking_ms:
        wanted.game_ended.ClearField("thinking_ms")


def _check_pick(wanted: event_pb2.Acted, text: str, picks: deque[_Pick]) -> None:
    """Raise if the referee took an action in a random opening, and the text means another."""
    if not wanted.by_referee:
        return
    if wanted.kind in _CUBE_KINDS:
        agrees = text == wanted.action
    elif picks:
        actions, index = picks.popleft()
        agrees = read_text(text, actions) == index
    else:
        return  # without the secret, the pick was read from this very text
    if not agrees:
        raise _MismatchError(f"the random opening has {wanted.action} here, not {quoted(text)}")


def _compare(expected: Message, logged: Message, path: str = "") -> None:
    """Raise if two messages differ in a field that this version knows and compares."""
    if isinstance(expected, event_pb2.Event) and isinstance(logged, event_pb2.Event):
        expected.at.CopyFrom(logged.at)
        if expected == logged:  # nearly always, which saves a fifth of a replay
            return
        wanted, found = expected.WhichOneof("kind"), logged.WhichOneof("kind")
        if wanted != found:
            raise _MismatchError(f"the rules call for {wanted} here, not {found}")
    for field in expected.DESCRIPTOR.fields:
        wanted_value, found_value = getattr(expected, field.name), getattr(logged, field.name)
        if field.full_name in _NOT_COMPARED or wanted_value == found_value:
            continue
        if isinstance(wanted_value, Message):
            _compare(wanted_value, found_value, f"{path}{field.name}.")
            continue
        names = {v.number: v.name for v in field.enum_type.values} if field.enum_type else {}
        if (shown := _show(found_value, names)) != (right := _show(wanted_value, names)):
            raise _MismatchError(f"{path}{field.name} is {shown}, and should be {right}")


def _show(value: object, enum_names: Mapping[int, str]) -> str:
    if isinstance(value, Message):
        return "{" + text_format.MessageToString(value, as_one_line=True) + "}"
    if isinstance(value, Sequence) and not isinstance(value, str):
        return "[" + ", ".join(_show(item, enum_names) for item in value) + "]"
    if isinstance(value, int) and value in enum_names:
        return enum_names[value]
    return repr(value)


class _NotedChance(Chance):
    """A known secret, with a note of each pick in a random opening to hold the log against."""

    def __init__(self, secret: bytes, seed_secret: bytes, picks: deque[_Pick]) -> None:
        super().__init__(secret, seed_secret)
        self._picks: deque[_Pick] | None = picks

    def opening_pick(self, game: int, number: int, actions: Actions) -> int:
        index = super().opening_pick(game, number, actions)
        if self._picks is not None:
            self._picks.append((actions, index))
        return index

    def stop_noting(self) -> None:
        self._picks = None


class _LoggedChance(Chance):
    """A stand-in for a secret that is not known, which repeats what the log says."""

    def __init__(self, events: Sequence[event_pb2.Event]) -> None:
        super().__init__(b"")
        self._commitment = events[0].match_started.dice_commitment
        self._opening_rolls = (r.dice for e in events for r in e.game_started.opening_rolls)
        self._rolls = (e.rolled.dice for e in events if e.rolled.dice and not e.rolled.opening)
        self._picks = (
            e.acted.action for e in events if e.acted.by_referee and e.acted.kind not in _CUBE_KINDS
        )

    def commitment(self) -> str:
        return self._commitment

    def opening_roll(self, game: int, attempt: int) -> Dice:
        return _two_dice(next(self._opening_rolls, ()))

    def roll(self, game: int, seat: int, number: int) -> Dice:
        return _two_dice(next(self._rolls, ()))

    def opening_pick(self, game: int, number: int, actions: Actions) -> int:
        try:
            return actions.find(next(self._picks, ""))
        except ActionError as error:
            raise _MismatchError(f"the random opening that follows is wrong: {error}") from None
