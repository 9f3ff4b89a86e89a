"""A match as a state machine. Live play, verification and recovery all run this one machine.

Inputs go in, each with the time if that matters; events and the next decision come out. A match is
in one of four states, and only the methods of Match move it on:

    AWAITING   no game yet            `game_number` is 0
    DECIDING   clock not yet started  `decision` is set, and its seat's clock is stopped
    THINKING   the seat is prompted   `decision` is set, and its seat's clock runs
    ENDED      for good               `ended` is set

    from       input                          to
    AWAITING   arrive, once both are there    DECIDING
    AWAITING   no_show                        ENDED
    DECIDING   start_clock                    THINKING
    THINKING   answer, accepted               DECIDING the next decision, or ENDED
    THINKING   answer, illegal; or refuse     DECIDING the same again, or ENDED at the limit
    THINKING   check_time, past `deadline`    ENDED
    THINKING   restart                        DECIDING
    any        crash, abort                   ENDED

On its way to DECIDING the machine plays all that is no bot's choice: rolls, passes, random
openings, and the start of each game. Otherwise `arrive`, `leave` and `excuse` change only a clock,
though the first two begin by checking the time. After the end, these change nothing.

`replay` also uses the `restore_` inputs, which put back what a log has in place of times and
words. `set_up` is for trying a bot, and gives up the log. A match that was played elsewhere is
an `ImportedMatch`, in `imported.py`, which takes each roll and each game's result as an input too.

The machine does no I/O. Its caller takes the new events, stores them, and only then calls
`start_clock` and prompts: so no bot acts on, or pays for, what a crash could still undo.
"""

import copy
from typing import Final, NamedTuple

from barpoint.v1 import event_pb2, game_pb2, play_pb2
from barpoint_referee import limits
from barpoint_referee.match import wire
from barpoint_referee.match.answers import RESIGN, Refusal, read_answer
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import SeatClock
from barpoint_referee.match.encoding import EventWriter
from barpoint_referee.match.notes import Notes, notes_in
from barpoint_referee.match.terms import Lineup, Terms, announcement
from barpoint_referee.rules.game import DRAW, Dice, Game, GameResult, Phase, Stakes
from barpoint_referee.rules.variant import Actions

GAMES_PER_POINT = 4  # bounds a match, since games can be drawn
LEAST_LOGGED_STALL_MS = 250
_CUBE_PHASES = (Phase.OFFER_CUBE, Phase.ANSWER_CUBE)


class Decision(NamedTuple):
    """What the match is waiting for a seat to choose."""

    seq: int  # of the last game event when it was put
    seat: int
    game: Game
    actions: Actions
    refusals: int = 0
    charged_ms: int = 0  # for those refusals


class Match:
    """One match, from its announcement to its result. Others can only read its state."""

    def __init__(self, match_id: str, terms: Terms, lineup: Lineup, chance: Chance) -> None:
        self.id: Final = match_id
        self.terms: Final = terms
        self.lineup: Final = lineup
        self.chance: Final = chance
        self._events = EventWriter(match_id)
        self._score = (0, 0)
        self._game_number = 0
        self._clocks = [SeatClock.full(terms.clock_of(seat)) for seat in (0, 1)]
        self._decisions_made = [0, 0]
        self._thinking_ms = [0, 0]
        self._refusals = [0, 0]
        self._decision: Decision | None = None
        self._deadline: int | None = None  # kept, since a server looks at every match's each tick
        self._ended: event_pb2.MatchEnded | None = None
        self._stakes = Stakes(terms.points)
        self._rolls = [0, 0]
        self._opening_picks = 0
        self._decisions_in_game = 0
        self._events.add(match_started=announcement(terms, lineup, chance.commitment()))

    # What may be read. A pair is by seat.

    @property
    def seq(self) -> int:
        """That of its latest event."""
        return self._events.seq

    @property
    def game_number(self) -> int:
        """From 1, once the first game has started."""
        return self._game_number

    @property
    def decision(self) -> Decision | None:
        return self._decision

    @property
    def deadline(self) -> int | None:
        """The last moment for an answer, if the open decision's clock runs and has a limit."""
        return self._deadline

    @property
    def ended(self) -> event_pb2.MatchEnded | None:
        """A copy of its last event, once there is one."""
        return copy.copy(self._ended) if self._ended else None

    @property
    def score(self) -> tuple[int, int]:
        return self._score

    @property
    def clocks(self) -> tuple[SeatClock, ...]:
        return tuple(self._clocks)

    @property
    def decisions_made(self) -> tuple[int, ...]:
        return tuple(self._decisions_made)

    @property
    def thinking_ms(self) -> tuple[int, ...]:
        return tuple(self._thinking_ms)

    @property
    def refusals(self) -> tuple[int, ...]:
        return tuple(self._refusals)

    @property
    def has_notes(self) -> bool:
        """Whether any answer so far has had a comment or a value."""
        return self._events.has_notes

    def take_encoded_events(self, at_ms: int) -> list[bytes]:
        """The events since the last were taken, to store and send. `at_ms` counts from 1970."""
        return self._events.take(at_ms)

    def take_events(self) -> list[event_pb2.Event]:
        """The same, as messages without their `at`."""
        return [event_pb2.Event.FromString(body) for body in self._events.take()]

    # Inputs from the bots

    def arrive(
        self,
        seat: int,
        now: int,
        instance: str = "",
        version: str = "",
        digest: str = "",
        catch_up_ms: int = 0,
    ) -> None:
        """A seat got a stream. The first game starts when both have one.

        `catch_up_ms` is how long its bot may need to read the events that are sent again.
        """
        came = event_pb2.Presence(
            change=event_pb2.PRESENCE_CHANGE_CAME,
            seat=seat,
            instance=instance,
            version=version,
            digest=digest,
        )
        self._change_presence(came, self._clocks[seat].arrived(now, catch_up_ms), now)
        if not self._ended and not self._game_number and all(c.present for c in self._clocks):
            self._play_on(self._start_game())

    def leave(self, seat: int, now: int) -> None:
        """A seat lost its stream."""
        went = event_pb2.Presence(change=event_pb2.PRESENCE_CHANGE_WENT, seat=seat)
        self._change_presence(went, self._clocks[seat].left(now), now)

    def answer(
        self, seat: int, answer: play_pb2.Answer, now: int, stalled_ms: int = 0
    ) -> Refusal | None:
        """A seat's answer was read. Returns why it was not accepted, if it was not.

        `stalled_ms` is how long the time has stood still since the prompt, for the log.
        """
        decision = self._decision
        if decision is None or answer.seq != decision.seq:
            return Refusal(game_pb2.REJECTION_REASON_STALE, "that prompt is no longer open")
        if seat != decision.seat:
            return Refusal(game_pb2.REJECTION_REASON_NOT_YOUR_TURN, "it is the opponent's turn")
        if self._clocks[seat].running_since is None:
            return Refusal(game_pb2.REJECTION_REASON_STALE, "that prompt has not been sent yet")
        if self.check_time(now, stalled_ms):
            return Refusal(game_pb2.REJECTION_REASON_LATE, "the answer came after the deadline")
        if answer.HasField("failure"):
            self.crash(seat, answer.failure)
            return None
        choice = read_answer(answer, decision.actions)
        if isinstance(choice, Refusal):
            self.refuse(choice, now)
            return choice
        self._accept(decision, choice, notes_in(answer), now, stalled_ms)
        return None

    def refuse(self, refusal: Refusal, now: int) -> None:
        """Log an illegal answer to the open decision, which is then put again."""
        assert self._decision is not None
        seat, refusals = self._decision.seat, self._decision.refusals + 1
        self._refusals[seat] += 1
        self._events.add(
            refused=event_pb2.Refused(
                seat=seat,
                action=refusal.action,
                reason=refusal.reason,
                charged_ms=self._stop_clock(seat, now),
                message=refusal.message,
            )
        )
        self._decision = self._decision._replace(
            seq=self.seq, refusals=refusals, charged_ms=self._clocks[seat].charged_ms
        )
        if refusals == self.terms.illegal_limit:
            answers = "an illegal answer" if refusals == 1 else f"{refusals} illegal answers"
            self._forfeit(seat, game_pb2.ENDING_ILLEGAL, f"gave {answers}: {refusal.message}")

    def crash(self, seat: int, cause: str) -> None:
        """A bot failed or its process exited, whoever's turn it is."""
        if self._ended:
            return
        cause = limits.clip(cause, limits.COMMENT_BYTES)
        self._forfeit(seat, game_pb2.ENDING_CRASHED, f"crashed: {cause}" if cause else "crashed")

    # Inputs from the referee

    def start_clock(self, now: int) -> bool:
        """The open decision's events are stored. Returns whether its clock starts only now."""
        if self._decision is None:
            return False
        seat = self._decision.seat
        if self._clocks[seat].running_since is not None:
            return False
        self._set_clock(seat, self._clocks[seat].started(now))
        return True

    def check_time(self, now: int, stalled_ms: int = 0) -> bool:
        """End the match if the open decision is overdue, and say whether it was."""
        if self._decision is None or self._deadline is None or now <= self._deadline:
            return False
        seat = self._decision.seat
        clock = self._clocks[seat].stopped(now)
        cause = "ran out of time" if clock.present else "was away, and ran out of time"
        self._forfeit(seat, game_pb2.ENDING_TIMEOUT, cause, clock.used_ms, stalled_ms)
        return True

    def restart(self) -> None:
        """A referee has resumed the match from its log."""
        if self._ended:
            return
        for seat in (0, 1):
            self._set_clock(seat, self._clocks[seat].restarted())
        self._events.add(presence=event_pb2.Presence(change=event_pb2.PRESENCE_CHANGE_RESTARTED))

    def excuse(self, seat: int, since: int, now: int) -> None:
        """An outage began at `since`. A seat with no stream pays for none of it, and is awaited."""
        if not (self._ended or self._clocks[seat].present):
            self._set_clock(seat, self._clocks[seat].excused(since, now))

    def no_show(self, absent: list[int], reason: str = "") -> None:
        """One bot, or both, never came to a match that has not begun. `reason` is public."""
        if self._ended:
            return
        assert not self._game_number
        why = reason and f": {limits.clip(reason, limits.COMMENT_BYTES)}"
        if len(absent) == 1:
            self._forfeit(absent[0], game_pb2.ENDING_NO_SHOW, f"did not show up{why}")
        else:
            self._end(game_pb2.RESULT_VOID, game_pb2.ENDING_NO_SHOW, f"neither bot showed up{why}")

    def abort(self, reason: str) -> None:
        """The host stopped the match."""
        if self._ended:
            return
        void, aborted = game_pb2.RESULT_VOID, game_pb2.ENDING_ABORTED
        if self._decision:
            self._events.add(game_ended=event_pb2.GameEnded(result=void, ending=aborted))
        self._end(void, aborted, limits.clip(reason, limits.COMMENT_BYTES))

    def set_up(self, game: Game) -> None:
        """Put a decision in `game` in place of the open one, to try a bot on it.

        No event leads to it, so from here on the log cannot be replayed.
        """
        assert self._decision is not None
        actions = self.terms.variant.actions(game)
        self._decision = Decision(self._decision.seq, game.seat, game, actions)

    # Inputs from a log, which has durations and no times. Its other inputs all come at time 0.

    def restore_away(self, seat: int, left_ms: int) -> None:
        """A seat has been away, and has at most this much of its allowance left."""
        clock = self._clocks[seat]
        self._set_clock(seat, clock._replace(away_ms=min(clock.away_ms, left_ms)))

    def restore_thinking(self, used_ms: int) -> None:
        """The open decision was prompted, and has taken this long by time 0."""
        assert self._decision is not None
        seat = self._decision.seat
        self._set_clock(seat, self._clocks[seat]._replace(used_ms=used_ms).started(0))

    def restore_time_out(self, used_ms: int, stalled_ms: int) -> None:
        """The open decision was still unanswered after this long, with all waiting used up."""
        assert self._decision is not None
        seat = self._decision.seat
        self._set_clock(seat, self._clocks[seat]._replace(grace_ms=0, away_ms=0))
        self.restore_thinking(used_ms)
        self.check_time(0, stalled_ms)

    def restore_detail(self, detail: str) -> None:
        """The end was logged in these words: a bot's, a host's or another release's."""
        assert self._ended is not None
        self._ended.detail = detail

    # Transitions

    def _accept(
        self, decision: Decision, choice: int | str, notes: Notes, now: int, stalled_ms: int
    ) -> None:
        seat, game, actions = decision.seat, decision.game, decision.actions
        clock = self._clocks[seat].stopped(now)
        self._set_clock(seat, clock.decided())
        self._thinking_ms[seat] += clock.used_ms
        self._decisions_made[seat] += 1
        self._decisions_in_game += 1
        if isinstance(choice, str):
            text, after = RESIGN, game
        else:
            text = actions.text(choice)
            after = self.terms.variant.after_action(game, actions, choice)
        self._events.add_acted(
            game,
            text,
            after,
            charged_ms=clock.charged_ms - decision.charged_ms,
            notes=notes,
            thinking_ms=clock.used_ms,
            stalled_ms=_logged(stalled_ms),
        )
        if choice == RESIGN:
            self._forfeit(seat, game_pb2.ENDING_RESIGNED, "resigned")
        elif self._decisions_in_game == self.terms.max_decisions and after.result is None:
            self._play_on(self._after_game(DRAW, game_pb2.ENDING_MAX_DECISIONS))
        else:
            self._play_on(after)

    def _play_on(self, game: Game | None) -> None:
        """Roll, pass and start games until a bot must decide or the match is over."""
        variant = self.terms.variant
        while game is not None:
            if game.result is not None:
                game = self._after_game(game.result, game_pb2.ENDING_NORMAL)
            elif game.phase is Phase.ROLL:
                game = variant.after_roll(game, self._roll(game.seat))
            elif not (actions := variant.actions(game)):
                seat, game = game.seat, variant.after_pass(game)
                if game.result is None:
                    self._events.add(passed=event_pb2.Passed(seat=seat))
            elif self._opening_picks < self.terms.random_opening:
                index = self._pick_at_random(game, actions)
                before, game = game, variant.after_action(game, actions, index)
                self._events.add_acted(before, actions.text(index), game, by_referee=True)
            else:
                self._decision = Decision(self._events.seq, game.seat, game, actions)
                return

    def _start_game(self) -> Game:
        stakes = self._next_game()
        rolls = [self.chance.opening_roll(self._game_number, 0)]
        while rolls[-1][0] == rolls[-1][1]:
            rolls.append(self.chance.opening_roll(self._game_number, len(rolls)))
        return self._log_start(self.terms.start(rolls[-1], stakes), rolls)

    def _next_game(self) -> Stakes:
        self._game_number += 1
        self._rolls = [0, 0]
        self._opening_picks = self._decisions_in_game = 0
        self._stakes = self.terms.variant.next_stakes(self._stakes, self._score)
        return self._stakes

    def _log_start(self, game: Game, rolls: list[Dice]) -> Game:
        self._events.add(
            game_started=event_pb2.GameStarted(
                number=self._game_number,
                first_seat=game.seat,
                opening_rolls=[event_pb2.OpeningRoll(dice=roll) for roll in rolls],
                position=wire.position_message(game.position),
                crawford=game_pb2.Crawford.ValueType(self._stakes.crawford.value),
                cube=self._stakes.cube.value if self._stakes.cube else 0,
            )
        )
        if game.dice:
            self._events.add(rolled=event_pb2.Rolled(seat=game.seat, dice=game.dice, opening=True))
        return game

    def _roll(self, seat: int) -> Dice:
        dice = self.chance.roll(self._game_number, seat, self._rolls[seat])
        self._rolls[seat] += 1
        self._events.add_rolled(seat, dice)
        return dice

    def _pick_at_random(self, game: Game, actions: Actions) -> int:
        if game.phase in _CUBE_PHASES:
            return 0  # an opening is played with the cube left alone
        self._opening_picks += 1
        return self.chance.opening_pick(self._game_number, self._opening_picks - 1, actions)

    def _after_game(self, result: GameResult, ending: game_pb2.Ending.ValueType) -> Game | None:
        """Score a game that nobody forfeited. Returns the next one, if the match goes on."""
        self._score_game(result, ending)
        points = self.terms.points
        if max(self._score) < points and self._game_number < GAMES_PER_POINT * points:
            return self._start_game()
        detail = ""
        if ending == game_pb2.ENDING_MAX_DECISIONS:
            game = "the last game" if points else "the game"
            detail = f"{game} was not over at the limit on decisions, {self.terms.max_decisions:,}"
        self._end(self._result_by_score(), ending, detail)
        return None

    def _result_by_score(self) -> game_pb2.Result.ValueType:
        drawn = self._score[0] == self._score[1]
        return _result(None if drawn else self._score.index(max(self._score)))

    def _score_game(
        self,
        result: GameResult,
        ending: game_pb2.Ending.ValueType,
        thinking_ms: int = 0,
        stalled_ms: int = 0,
    ) -> None:
        first, second = self._score
        if result.winner is not None:
            won = result.points
            self._score = (first, second + won) if result.winner else (first + won, second)
        self._events.add(
            game_ended=event_pb2.GameEnded(
                result=_result(result.winner),
                points=result.points,
                ending=ending,
                thinking_ms=thinking_ms,
                stalled_ms=_logged(stalled_ms),
            )
        )

    def _forfeit(
        self,
        loser: int,
        ending: game_pb2.Ending.ValueType,
        cause: str,
        thinking_ms: int = 0,
        stalled_ms: int = 0,
    ) -> None:
        winner = 1 - loser
        if self._decision:
            game = self._decision.game
            points = self.terms.variant.win_points(game.seen_by(winner), game.stakes)
            self._score_game(GameResult(winner, points), ending, thinking_ms, stalled_ms)
        self._end(_result(winner), ending, f"{self.lineup.bots[loser]} {cause}")

    def _end(
        self, result: game_pb2.Result.ValueType, ending: game_pb2.Ending.ValueType, detail: str
    ) -> None:
        assert self._ended is None
        self._decision = self._deadline = None
        self._ended = event_pb2.MatchEnded(
            result=result,
            score=self._score,
            ending=ending,
            detail=detail,
            dice_secret=self.chance.secret.hex(),
            seed_secret=self.chance.seed_secret.hex(),
        )
        self._events.add(match_ended=self._ended)

    def _change_presence(self, presence: event_pb2.Presence, clock: SeatClock, now: int) -> None:
        # Leaving must not buy time for a seat that is already late.
        if self._ended or self.check_time(now):
            return
        self._set_clock(presence.seat, clock)
        presence.away_left_ms = clock.away_ms
        self._events.add(presence=presence)

    def _stop_clock(self, seat: int, now: int) -> int:
        """Stop a seat's clock. Returns the time charged since it was prompted."""
        self._set_clock(seat, self._clocks[seat].stopped(now))
        assert self._decision is not None
        return self._clocks[seat].charged_ms - self._decision.charged_ms

    def _set_clock(self, seat: int, clock: SeatClock) -> None:
        self._clocks[seat] = clock
        if self._decision and self._decision.seat == seat:
            self._deadline = clock.deadline


def _result(winner: int | None) -> game_pb2.Result.ValueType:
    return game_pb2.RESULT_DRAW if winner is None else wire.WINS[winner]


def _logged(stalled_ms: int) -> int:
    """Every busy referee stalls a little, which is not worth a place in the log."""
    return min(stalled_ms, 2**32 - 1) if stalled_ms >= LEAST_LOGGED_STALL_MS else 0
