"""The process that carries a built bot's lines to a referee over gRPC. See `BuiltBot.command`."""

import base64
import pickle
import sys

from barpoint_client.in_process import run_process

if __name__ == "__main__":
    sys.exit(run_process(lambda: pickle.loads(base64.b64decode(sys.argv[1])), *sys.argv[2:]))
