"""`gnubg[:PLIES]`: GNU Backgammon as a bot. It is asked for a decision with a FIBS board line."""

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client.engines.gnubg_process import GnubgProcess
from barpoint_client.engines.gnubg_values import with_values
from barpoint_client.engines.pipes import EngineError, seconds_past_due
from barpoint_client.processes import start_up_seconds
from barpoint_client.program import Bot, Choice, NoAnswerError, Program, Returned
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match import wire
from barpoint_referee.state import State

VARIANT = "backgammon"
DEFAULT_PLIES = 2  # as in gnubg's own hints
MOST_PLIES = 4
_LONGEST_MATCH = 64  # that gnubg has a match equity table for
_US, _THEM = 1, -1  # colours, and the signs of each seat's checkers


def read_plies(text: str) -> int:
    if text not in map(str, range(MOST_PLIES + 1)):
        raise InputError(f"gnubg's plies run from 0 to {MOST_PLIES}, not {quoted(text)}")
    return int(text)


def check_variant(variant: str) -> None:
    if variant != VARIANT:
        raise InputError(f"gnubg plays only {VARIANT}, not {variant}")


class GnubgProgram(Program):
    """Two gnubg processes, for games with and without the cube: a request cannot say which."""

    def __init__(self, plies: int) -> None:
        self.hello = play_pb2.Hello(variants=[VARIANT], detail=play_pb2.DETAIL_NONE)
        self._plies = plies
        self._processes: dict[bool, GnubgProcess] = {}  # by whether there is a cube
        self._reverses_scores = False

    @property
    def prepared(self) -> bool:
        return bool(self._processes)

    def prepare(self) -> None:
        if self._processes and all(process.alive for process in self._processes.values()):
            return
        self.close()
        try:
            for cubeful in (True, False):
                self._processes[cubeful] = GnubgProcess(_settings(self._plies, cubeful))
            self._reverses_scores = _reverses_scores(self._processes[True])
        except BaseException:
            self.close()
            raise

    def close(self) -> bool:
        while self._processes:
            self._processes.popitem()[1].kill()  # it has nothing to save
        return True

    def new_bot(self) -> Bot:
        return self  # every request stands alone, so there is nothing to keep for a match

    def choose(self, prompt: play_pb2.Prompt) -> Returned:
        check_variant(prompt.variant)
        try:
            try:
                return self._ask(prompt)
            except EngineError:
                self.close()  # a fresh gnubg can carry on with the same match
                return self._ask(prompt)
        except EngineError as error:
            self.close()
            return play_pb2.Answer(failure=str(error))
        except TimeoutError:
            self.close()  # or its late reply would answer the next prompt
            raise NoAnswerError from None

    def _ask(self, prompt: play_pb2.Prompt) -> Choice:
        self.prepare()
        seconds = prompt.time_left_ms / 1000 + seconds_past_due(prompt)
        process = self._processes[prompt.cube > 0]

        def ask(form: str, about: play_pb2.Prompt) -> str:
            line = form.format(_board_line(about, reverses_scores=self._reverses_scores))
            return process.ask(line, seconds if prompt.time_left_ms else None)

        reply = ask("{}", prompt)
        return with_values("take" if reply == "beaver" else reply, prompt, ask)


def _settings(plies: int, cubeful: bool) -> list[str]:
    return [
        f"set evaluation chequerplay evaluation plies {plies}",
        f"set evaluation cubedecision evaluation plies {plies}",
        f"set evaluation chequerplay evaluation cubeful {'on' if cubeful else 'off'}",
        "set jacoby off",
        "set beavers 0",
        "set threads 1",
    ]


def _reverses_scores(process: GnubgProcess) -> bool:
    """Whether it thinks that a seat 0-6 down in a match to 7 is winning, as gnubg 1.07 does."""
    far_behind = play_pb2.Prompt(
        position=wire.position_message(State.start(VARIANT).position),
        points=7,
        opponent=play_pb2.SeatState(score=6),
        cube=1,
        crawford=game_pb2.CRAWFORD_PLAYED,
    )
    line = _board_line(far_behind, reverses_scores=False)
    try:
        reply = process.ask(f"evaluation fibsboard {line} cubeful", start_up_seconds())
        chance_of_the_match = float(reply.split()[5])
    except (TimeoutError, IndexError, ValueError) as error:
        raise EngineError(f"gnubg did not evaluate a test position: {error}") from None
    return chance_of_the_match > 0.5


def _board_line(prompt: play_pb2.Prompt, *, reverses_scores: bool) -> str:
    """The line for a prompt. A gnubg that `reverses_scores` does so except for take or drop."""
    you, opponent = prompt.position.you, prompt.position.opponent
    doubled = prompt.kind == game_pb2.PROMPT_KIND_ANSWER_CUBE
    length = min(prompt.points, _LONGEST_MATCH)
    # Only the points still needed matter, so a longer match is given as its last 64 points.
    scores = [
        max(0, seat.score - (prompt.points - length)) for seat in (prompt.you, prompt.opponent)
    ]
    if reverses_scores and not doubled:
        scores.reverse()
    facing = zip(you.points, reversed(opponent.points), strict=True)
    fields = (
        *(length, *scores),
        *(-opponent.bar, *(ours - theirs for ours, theirs in facing), you.bar),
        _THEM if doubled else _US,  # whose turn it is
        *(prompt.dice or (0, 0)),
        *(0, 0),  # the opponent's dice
        prompt.cube or 1,
        *(not prompt.opponent.owns_cube, not prompt.you.owns_cube, doubled),  # who may double
        *(_US, -1, 0, 25),  # our colour, direction, home and bar
        *(you.off, opponent.off, you.bar, opponent.bar),
        *(0, 0),  # unused
        not prompt.cube,  # no Crawford rule
        prompt.crawford == game_pb2.CRAWFORD_PLAYED,
    )
    # The names are fixed, since gnubg cannot read one with a hyphen or a space.
    return "board:you:opponent:" + ":".join(str(int(field)) for field in fields)
