"""One decision on its own, outside any running match: what `legal` and `ask` are given."""

import contextlib
import math
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from barpoint.v1 import event_pb2, game_pb2, play_pb2
from barpoint_client.program import NoAnswerError, Program, answer_with, tell
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.match.answers import Refusal, read_answer
from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.machine import Match
from barpoint_referee.match.prompts import game_prompt, match_prompt
from barpoint_referee.match.replay import replay
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.game import Game
from barpoint_referee.rules.notation import read_dice
from barpoint_referee.rules.variant import Variant
from barpoint_referee.rules.variants import make_variant
from barpoint_server.check.bot_under_test import BotUnderTest
from barpoint_server.check.faults import FaultError
from barpoint_server.check.scripted_match import opponent_of

_MATCH_ID = "ask"
_UNANSWERED = (
    game_pb2.ENDING_TIMEOUT,
    game_pb2.ENDING_CRASHED,
    game_pb2.ENDING_NO_SHOW,
    game_pb2.ENDING_ABORTED,
)


class Reply(NamedTuple):
    """What a bot made of a puzzle."""

    action: str = ""
    action_index: int | None = None
    result: str = ""  # the position after it
    comment: str = ""
    error: str = ""


@dataclass
class Question:
    variant: Variant
    game: Game
    match: Match | None = None
    history: Sequence[event_pb2.Event] = ()

    def listing(self) -> dict[str, list[str]]:
        actions = self.variant.actions(self.game)
        results = [self.variant.notation.write(outcome) for outcome in actions.outcomes()]
        return {"actions": actions.texts(), "results": results}

    def put_to(self, spec: BotSpec) -> Reply:
        """What the bot prints goes to stderr, unless that is a debugger on a terminal."""
        actions = self.variant.actions(self.game)
        if not actions:
            raise InputError("there is no legal action in that position: the seat would be passed")
        with contextlib.redirect_stdout(sys.stdout if sys.stdout.isatty() else sys.stderr):
            answer = self._answer(spec)
        if answer.HasField("failure"):
            return Reply(error=answer.failure)
        choice = read_answer(answer, actions)
        if isinstance(choice, Refusal):
            return Reply(choice.action, comment=answer.comment, error=choice.message)
        if isinstance(choice, str):
            return Reply(choice, comment=answer.comment)
        result = self.variant.notation.write(actions.outcome(choice))
        return Reply(actions.text(choice), choice, result, answer.comment)

    def _answer(self, spec: BotSpec) -> play_pb2.Answer:
        spec.check_variant(self.variant.name)
        if spec.kind is Kind.GRPC:
            return self._answer_over_grpc(spec)
        with contextlib.closing(spec.load()) as program:
            program.prepare()
            return self._answer_here(program)

    def _answer_here(self, program: Program) -> play_pb2.Answer:
        prompt = self._prompt(program.hello.detail)
        try:
            bot = program.new_bot()
            for event in self.history:
                tell(bot, event)
            return answer_with(bot.choose(prompt), prompt)
        except NoAnswerError:
            return play_pb2.Answer(failure=f"it did not answer within {prompt.time_left_ms} ms")
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            return play_pb2.Answer(failure=f"{type(error).__name__}: {error}")

    def _answer_over_grpc(self, spec: BotSpec) -> play_pb2.Answer:

        history = self.history or [bare_start(_MATCH_ID, self.variant, spec.name)]
        history[0].match_started.points = self.game.stakes.points
        # Under the seat's name, so that it finds itself among the match's bots.
        name = history[0].match_started.bots[self.game.seat]
        return ask(replace(spec, name=name), history, self._prompt)

    def _prompt(self, detail: play_pb2.Detail.ValueType) -> play_pb2.Prompt:
        if self.match:
            return match_prompt(self.match, detail, 0)
        prompt = game_prompt(self.variant, self.game, self.variant.actions(self.game), detail)
        prompt.match_id, prompt.seq = _MATCH_ID, 1
        return prompt


def read_puzzle(
    variant: str, position: str, dice: str | None, rules: Mapping[str, str]
) -> Question:
    made = make_variant(variant, rules)
    return Question(made, made.read_game(position, read_dice(dice) if dice else None))


def puzzle_in_log(events: list[event_pb2.Event], seq: int) -> Question:
    """The first decision after event `seq`, which is how a prompt is numbered."""
    if not 1 <= seq <= len(events):
        raise InputError(f"the match has events 1 to {len(events)}, and no event {seq}")
    length = seq
    while length < len(events) and not _comes_from_outside(events[length]):
        length += 1  # on past what the referee does by itself
    # The secrets give the bot the same bot_seed that it had in the match.
    chance = replay(events).chance if events[-1].HasField("match_ended") else None
    secret, seed_secret = (chance.secret, chance.seed_secret) if chance else (None, b"")
    history = events[:length]
    ends = history[-1].WhichOneof("kind") in ("game_ended", "match_ended")
    match = None if ends else replay(history, secret, seed_secret)
    if match is None or match.decision is None:
        raise InputError(
            f"no decision was open after event {seq}: `barpoint replay` shows the seqs"
        )
    for event in history:
        if event.acted.comment and event.acted.seat != match.decision.seat:
            event.acted.ClearField("comment")
    return Question(match.terms.variant, match.decision.game, match, history)


def _comes_from_outside(event: event_pb2.Event) -> bool:
    """Whether a bot, a clock or the host caused it, and not the events before it."""
    if event.HasField("acted"):
        return not event.acted.by_referee
    ending = event.game_ended.ending or event.match_ended.ending
    return event.WhichOneof("kind") in ("refused", "presence") or ending in _UNANSWERED


def ask(
    spec: BotSpec,
    history: Sequence[event_pb2.Event],
    prompt_with: Callable[[play_pb2.Detail.ValueType], play_pb2.Prompt],
) -> play_pb2.Answer:
    """The bot's answer, however long it takes. The end of its output goes to stderr."""
    bot = BotUnderTest(spec)
    try:
        _greet(bot, history[0].match_started.variant)
        prompt = prompt_with(bot.hello.detail)
        bot.send(history, prompt)
        answer = bot.answer_to(prompt, math.inf)
        assert answer is not None
        return answer
    except FaultError as fault:
        return play_pb2.Answer(failure=str(fault))
    finally:
        bot.close()
        for line in bot.process.output():
            print(line, file=sys.stderr)


def bare_start(match_id: str, variant: Variant, name: str) -> event_pb2.Event:
    """The first event of a match with no clock, for a position that has no history."""
    lineup, chance = Lineup((name, opponent_of(name))), Chance(seeded_secret("ask", ""))
    (event,) = Match(match_id, Terms(variant, clock=Clock()), lineup, chance).take_events()
    event.at.GetCurrentTime()
    return event


def _greet(bot: BotUnderTest, variant: str) -> None:
    try:
        bot.greet()
    except FaultError as fault:
        raise InputError(f"the bot did not start: {fault}") from None
    if variant not in bot.variants:
        raise InputError(f"the bot plays {', '.join(bot.variants)}, and not {variant}")
