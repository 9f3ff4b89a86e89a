"""A Python bot as an engine: the parent's side of `python -m barpoint_client.think`.

Each line is one of the protocol's own frames, in base64.
"""

from base64 import b64decode, b64encode

from google.protobuf.message import DecodeError

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.engines.engine import Engine, Question
from barpoint_client.engines.pipes import EngineError
from barpoint_client.processes import start_up_seconds
from barpoint_referee.match.results import kind_of_error

_NO_FRAME = "its process wrote something other than an answer"


class PythonEngine(Engine):
    """A process that runs a bot's file with the SDK."""

    WHO = "its process"

    async def _greet(self, name: str) -> play_pb2.Hello:
        limit = start_up_seconds()
        if (line := await self.pipes.read(limit)) is None:
            raise EngineError(f"it did not load within {limit:g} s (BARPOINT_START_UP)")
        first = _frame_in(line.text)
        if first.answers:
            cause = first.answers[0].failure
            kind = kind_of_error(cause.partition(" raised ")[2])
            raise EngineError(cause, f"its file raised {kind}" if kind else "its file has no bot")
        return first.hello

    def tell(self, event: event_pb2.Event) -> None:
        self._write(play_pb2.PlayResponse(events=[event]))

    async def ask(self, prompt: Question) -> play_pb2.Answer:
        self._write(play_pb2.PlayResponse(prompts=[prompt.message()]))
        line = await self.pipes.read()
        assert line is not None
        for answer in _frame_in(line.text).answers:
            if (answer.match_id, answer.seq) == (prompt.match_id, prompt.seq):
                return answer
        raise EngineError(_NO_FRAME)

    def _write(self, frame: play_pb2.PlayResponse) -> None:
        self.pipes.write(b64encode(frame.SerializeToString()).decode())


def _frame_in(line: str) -> play_pb2.PlayRequest:
    try:
        return play_pb2.PlayRequest.FromString(b64decode(line, validate=True))
    except (ValueError, DecodeError):
        raise EngineError(_NO_FRAME) from None
