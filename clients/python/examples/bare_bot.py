"""A random bot on the generated stubs alone, to show how little the protocol asks.

    python bare_bot.py [VARIANT OPPONENT]

With arguments it seeks one match, plays it and exits. Without, it plays what the host assigns.
It reads BARPOINT_SERVER, BARPOINT_NAME, BARPOINT_TOKEN and BARPOINT_CA, and does not reconnect.
"""

import os
import queue
import sys
from pathlib import Path

import grpc

from barpoint.v1.game_pb2 import REJECTION_REASON_BAD_SEEK, Result
from barpoint.v1.play_pb2 import Answer, Hello, PlayRequest, Prompt, Seek
from barpoint.v1.play_pb2_grpc import PlayServiceStub


def answer(prompt: Prompt) -> Answer:
    index = prompt.bot_seed % len(prompt.actions)
    return Answer(match_id=prompt.match_id, seq=prompt.seq, index=index)


def play(channel: grpc.Channel, seeks: list[Seek]) -> None:
    hello = Hello(name=os.environ.get("BARPOINT_NAME") or "bare-bot")
    token = os.environ.get("BARPOINT_TOKEN")
    metadata = (("authorization", f"Bearer {token}"),) if token else ()

    # gRPC sends each frame that is put here, from a thread of its own.
    outbox: queue.SimpleQueue[PlayRequest] = queue.SimpleQueue()
    outbox.put(PlayRequest(hello=hello, seeks=seeks))

    for frame in PlayServiceStub(channel).Play(iter(outbox.get, None), metadata=metadata):
        for event in frame.events:
            if event.HasField("match_ended"):
                print(event.match_id, Result.Name(event.match_ended.result), flush=True)
                if seeks:
                    return
        for rejection in frame.rejections:
            if rejection.reason == REJECTION_REASON_BAD_SEEK:
                sys.exit(rejection.message)
        if frame.prompts:
            outbox.put(PlayRequest(answers=[answer(prompt) for prompt in frame.prompts]))


def open_channel() -> grpc.Channel:
    server = os.environ.get("BARPOINT_SERVER") or "127.0.0.1:50051"
    if ca := os.environ.get("BARPOINT_CA"):
        return grpc.secure_channel(server, grpc.ssl_channel_credentials(Path(ca).read_bytes()))
    return grpc.insecure_channel(server)


def main(arguments: list[str]) -> None:
    if len(arguments) not in (0, 2):
        sys.exit("usage: bare_bot.py [VARIANT OPPONENT]")
    seeks = [Seek(variant=arguments[0], opponent=arguments[1])] if arguments else []
    try:
        with open_channel() as channel:
            play(channel, seeks)
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main(sys.argv[1:])
