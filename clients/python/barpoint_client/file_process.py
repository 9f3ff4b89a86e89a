"""A bot's file in a process of its own, which can be killed when it runs out of time.

The parent keeps the stream and the seek. The two speak the protocol's own frames over pipes, and
the child runs `think`.
"""

import contextlib
import multiprocessing
import os
import queue
import signal
import subprocess
import sys
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.engines.pipes import seconds_past_due
from barpoint_client.processes import Child, describe_exit, start_up_seconds
from barpoint_client.program import Bot, NoAnswerError, Program, Returned
from barpoint_client.session import log
from barpoint_client.sigterm import exit_from_handler
from barpoint_client.specs import BotSpec
from barpoint_client.think import think
from barpoint_client.warm_up import is_warm_up
from barpoint_referee.errors import InputError

THINK = "--think"


def answer_parent(spec: BotSpec, from_parent: int, to_parent: int) -> None:
    """Be the child."""
    _leave_job_control()
    for descriptor in (from_parent, to_parent):
        os.set_inheritable(descriptor, False)
    frames, replies = Connection(from_parent), Connection(to_parent)
    think(spec.path, spec.arguments, iter(frames.recv_bytes, None), replies.send_bytes)


def _leave_job_control() -> None:
    """So that breakpoint() and input() can read the terminal from a process group of our own."""
    import fcntl  # not on Windows
    import termios

    with contextlib.suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        fcntl.ioctl(terminal, termios.TIOCNOTTY)


class _BotProcess:
    """One process that runs the bot. Writing to it never blocks, since it may be stuck."""

    def __init__(self, spec: BotSpec) -> None:
        frames, to_child = multiprocessing.Pipe(duplex=False)
        self._from_child, replies = multiprocessing.Pipe(duplex=False)
        with frames, replies:
            ends = frames.fileno(), replies.fileno()
            self._child = Child(
                spec.command(1, THINK, *map(str, ends)),
                env=os.environ | {"PYTHONUNBUFFERED": "1"},  # or a kill loses what it printed
                stdin=None,
                pass_fds=ends,
            )
        self.popen = self._child.process
        self.events_told = 0  # since its last reply
        self._unsent = queue.SimpleQueue[play_pb2.PlayResponse | None]()
        threading.Thread(target=self._send_all, args=[to_child], daemon=True).start()

    def send(self, frame: play_pb2.PlayResponse) -> None:
        self.events_told += len(frame.events)
        self._unsent.put(frame)

    def receive(self, seconds: float | None) -> play_pb2.PlayRequest | None:
        """None if nothing comes in time. Raises EOFError if nothing ever can."""
        if not self._from_child.poll(seconds):
            return None
        self.events_told = 0
        return play_pb2.PlayRequest.FromString(self._from_child.recv_bytes())

    def close_input(self) -> None:
        self._unsent.put(None)

    def terminate(self) -> None:
        self._child.terminate()

    def kill(self) -> None:
        self.close_input()
        self._child.kill()
        self._from_child.close()

    def _send_all(self, to_child: Connection) -> None:
        with contextlib.suppress(OSError), to_child:  # `receive` reports a process that is gone
            while (frame := self._unsent.get()) is not None:
                to_child.send_bytes(frame.SerializeToString())


class FileProcess(Program):
    """A bot's file as a Program, for the length of a `with` block on the main thread.

    A bot that exits of its own accord ends this process too, with the same status.
    """

    def __init__(self, spec: BotSpec) -> None:
        self.hello = play_pb2.Hello()
        self.process: _BotProcess | None = None
        self._spec = spec
        self._exit_seconds = start_up_seconds()

    def __enter__(self) -> Self:
        signal.signal(signal.SIGCHLD, self._exit_if_it_has)
        return self

    def __exit__(self, interruption: object, *_: object) -> None:
        """Let the bot hear its last events, and run its own clean-up."""
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        if process := self.process:
            try:
                if interruption:
                    process.terminate()
                process.close_input()
                process.popen.wait(self._exit_seconds)
            except subprocess.TimeoutExpired:
                log.warning(
                    "the bot did not exit within %g s (BARPOINT_START_UP), and was killed",
                    self._exit_seconds,
                )
            finally:
                self._discard()

    @property
    def prepared(self) -> bool:
        return self.process is not None

    def prepare(self) -> None:
        process = _BotProcess(self._spec)
        try:
            self.hello = self._hello_of(process)
        except BaseException:
            process.kill()
            raise
        self.process = process

    def new_bot(self) -> Bot:
        return _FileBot(self)

    def answer_to(self, prompt: play_pb2.Prompt) -> play_pb2.Answer:
        """Wait for the answer to a prompt that the process has been sent."""
        assert self.process is not None
        seconds = prompt.time_left_ms / 1000 + seconds_past_due(prompt, self.process.events_told)
        try:
            reply = self.process.receive(seconds if prompt.time_left_ms else None)
        except EOFError:
            crash = _crash_of(self.process)
            log.error("match %s: %s", prompt.match_id, crash)
            self._discard()
            return play_pb2.Answer(failure=crash)
        if reply is None:
            if not is_warm_up(prompt.match_id):
                log.warning(
                    "match %s: no answer within %d ms", prompt.match_id, prompt.time_left_ms
                )
            self._discard()
            raise NoAnswerError
        return reply.answers[0]

    def _hello_of(self, process: _BotProcess) -> play_pb2.Hello:
        try:
            first = process.receive(None)
        except EOFError:
            raise InputError(f"{self._spec.text} did not load: {_crash_of(process)}") from None
        assert first is not None
        if first.answers:
            raise InputError(first.answers[0].failure)
        return first.hello

    def _exit_if_it_has(self, *_: object) -> None:
        status = self.process.popen.poll() if self.process else None
        if status is not None and status >= 0:
            exit_from_handler(status)

    def _discard(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()


def _crash_of(process: _BotProcess) -> str:
    """What ended a process that has closed its pipe. If that was its own choice, we exit too."""
    status = process.popen.wait()
    if status >= 0:
        sys.exit(status)
    return f"its process {describe_exit(status)}"


class _FileBot:
    """The bot for one match. It keeps the events, in case the process is replaced during it."""

    def __init__(self, program: FileProcess) -> None:
        self._program = program
        self._events: list[event_pb2.Event] = []
        self._told = program.process

    def on_event(self, event: event_pb2.Event) -> None:
        self._events.append(event)
        # A new process hears of it only with a prompt: an event may be what the last one hung on.
        if self._told and self._told is self._program.process:
            self._told.send(play_pb2.PlayResponse(events=[event]))

    def choose(self, prompt: play_pb2.Prompt) -> Returned:
        process = self._program.process
        if process is None:
            raise NoAnswerError
        untold = [] if process is self._told else self._events
        process.send(play_pb2.PlayResponse(events=untold, prompts=[prompt]))
        self._told = process
        return self._program.answer_to(prompt)
