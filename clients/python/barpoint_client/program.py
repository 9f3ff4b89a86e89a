"""What the SDK needs of a bot, and how functions and classes are made to fit."""

import inspect
import operator
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol, SupportsFloat, SupportsIndex, cast

from barpoint.v1 import event_pb2, play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, unknown
from barpoint_referee.match.notes import VALUES, Notes, notes_in
from barpoint_referee.rules.variants import make_variant


@dataclass(frozen=True)
class Choice:
    """An action's index or text, with what the bot thinks of the game after it.

    `value` is the points that it expects, and the two chances run from 0 to 1.
    """

    action: SupportsIndex | str
    _: KW_ONLY
    comment: str = ""
    value: SupportsFloat | None = None
    win_chance: SupportsFloat | None = None
    match_chance: SupportsFloat | None = None


Returned = int | str | tuple[int | str, str] | Choice | play_pb2.Answer
"""What `choose` may return."""

_INDEXES = 2**32  # that an Answer can hold

DETAILS = {
    "actions": play_pb2.DETAIL_ACTIONS,
    "outcomes": play_pb2.DETAIL_OUTCOMES,
    "none": play_pb2.DETAIL_NONE,
}


class Bot(Protocol):
    """The player of one match. It may also have a method `on_event(event)`."""

    def choose(self, prompt: play_pb2.Prompt) -> Returned: ...


BotSource = Callable[[play_pb2.Prompt], Returned] | type[Bot]


class NoAnswerError(Exception):
    """An engine let a prompt go unanswered, so it is for the referee to call time."""


@dataclass(frozen=True)
class _FunctionBot:
    choose: Callable[[play_pb2.Prompt], Returned]


class Program(ABC):
    """What plays a process's matches, with what it says in its hello."""

    hello: play_pb2.Hello

    @abstractmethod
    def new_bot(self) -> Bot:
        """The bot for one match."""

    @property
    def prepared(self) -> bool:
        """False once it has failed, until it is prepared again."""
        return True

    def prepare(self) -> None:  # noqa: B027
        """Start whatever it needs. It has no stream meanwhile, so this is off the clock."""

    def close(self) -> bool:
        """Stop whatever it started. Returns whether that went without force."""
        return True


class PythonProgram(Program):
    """A function or a class."""

    def __init__(
        self,
        source: BotSource,
        *,
        version: str = "",
        variants: Sequence[str] = (),
        detail: str = "outcomes",
    ) -> None:
        if not callable(source) or (inspect.isclass(source) and not hasattr(source, "choose")):
            raise InputError("a bot is a function choose(prompt), or a class with such a method")
        if str(detail) not in DETAILS:
            raise unknown("detail", str(detail), DETAILS)
        names = [variants] if isinstance(variants, str) else variants
        if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
            raise InputError(f"the variants are a list of names, not {reprlib.repr(variants)}")
        self._source: Any = source
        self.hello = play_pb2.Hello(
            version=limits.check_label(str(version), "the version"),
            variants=[make_variant(name).name for name in names],
            detail=DETAILS[detail],
            events=hasattr(source, "on_event"),
        )

    def new_bot(self) -> Bot:
        source = self._source
        return cast(Bot, source()) if inspect.isclass(source) else _FunctionBot(source)


def tell(bot: Bot, event: event_pb2.Event) -> None:
    """Give a bot an event, if it listens."""
    if on_event := getattr(bot, "on_event", None):
        on_event(event)


def answer_with(choice: object, prompt: play_pb2.Prompt) -> play_pb2.Answer:
    """The answer for what `choose` returned. Raises TypeError if that is no choice at all."""
    if type(choice) is int and 0 <= choice < _INDEXES:  # saves 6% of a quick bot's decision
        return play_pb2.Answer(match_id=prompt.match_id, seq=prompt.seq, index=choice)
    answer = play_pb2.Answer(match_id=prompt.match_id, seq=prompt.seq)
    if isinstance(choice, Choice):
        _add_notes(answer, choice)
        choice = choice.action
    elif isinstance(choice, play_pb2.Answer):
        _add_notes(answer, notes_in(choice))
        if choice.HasField("failure"):
            answer.failure = limits.clip(choice.failure, limits.COMMENT_BYTES)
            return answer
        choice = choice.index if choice.HasField("index") else choice.action
    if isinstance(choice, tuple) and len(choice) == 2 and isinstance(choice[1], str):
        choice, comment = choice
        answer.comment = limits.clip(comment, limits.COMMENT_BYTES)
    if isinstance(choice, str):
        # Still past the limit, so the referee says so, but never enough to burst a frame.
        answer.action = limits.clip(choice, 2 * limits.ACTION_BYTES)
        return answer
    try:
        index = operator.index(choice)  # type: ignore[arg-type]  # NumPy's integers pass too
    except TypeError:
        index = -1
    if isinstance(choice, bool) or not 0 <= index < _INDEXES:
        raise TypeError(
            f"choose returned {reprlib.repr(choice)}: return an index from 0, an action's text, "
            "a pair of either and a comment, or a Choice"
        )
    answer.index = index
    return answer


def _add_notes(answer: play_pb2.Answer, notes: Choice | Notes) -> None:
    answer.comment = limits.clip(str(notes.comment), limits.COMMENT_BYTES)
    for name in VALUES:
        if isinstance(value := getattr(notes, name), SupportsFloat):
            setattr(answer, name, float(value))
