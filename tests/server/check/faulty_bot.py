"""A bot on the bare stubs, with the one fault that its argument names."""

import os
import queue
import signal
import sys

import grpc
from google.protobuf.unknown_fields import UnknownFieldSet

from barpoint.v1.play_pb2 import Answer, Hello, PlayRequest
from barpoint.v1.play_pb2_grpc import PlayServiceStub

FAULT = sys.argv[1]
answered = set()


def trip(fault, condition):
    if fault == FAULT and condition:
        print(f"tripped over {fault}")
        os._exit(7)


def answers_to(prompt):
    trip("repeated-prompt", (prompt.match_id, prompt.seq) in answered)
    trip("largest-prompt", prompt.action_count > 70)
    trip("unknown-fields", len(UnknownFieldSet(prompt.position.you)))
    answered.add((prompt.match_id, prompt.seq))
    answer = Answer(match_id=prompt.match_id, seq=prompt.seq, index=0)
    if FAULT == "prompts" and prompt.points:
        answer.index = prompt.action_count
    if FAULT == "wrong-seq":
        answer.seq += 1
    if FAULT == "clock" and 0 < prompt.time_left_ms <= 1000:
        return []
    allowed_ms = prompt.time_left_ms + prompt.clock.lag_ms
    if FAULT in ("cold", "asks-to-warm-up") and len(answered) == 1 and allowed_ms < 1500:
        return []  # as if its first decision took that long
    return [answer, answer]  # which is always safe


def play(stub):
    outbox = queue.SimpleQueue()
    hello = Hello(events=FAULT in ("passes", "unknown-event"), warm_up=FAULT == "asks-to-warm-up")
    outbox.put(PlayRequest(hello=hello))
    token = "" if FAULT == "hello" else os.environ["BARPOINT_TOKEN"]
    metadata = [("authorization", f"Bearer {token}")]
    moved = set()
    for frame in stub.Play(iter(outbox.get, None), metadata=metadata):
        trip("rejection", frame.rejections)
        for event in frame.events:
            trip("passes", event.HasField("passed") and event.match_id in moved)
            trip("unknown-event", event.WhichOneof("kind") is None)
            if event.HasField("presence") and event.seq > 3:
                moved.add(event.match_id)
        for prompt in frame.prompts:
            outbox.put(PlayRequest(answers=answers_to(prompt)))


if FAULT == "exit":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
with grpc.insecure_channel(os.environ["BARPOINT_SERVER"], [("grpc.enable_http_proxy", 0)]) as line:
    while True:
        try:
            play(PlayServiceStub(line))
        except grpc.RpcError as error:
            trip("cut-stream", True)
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
