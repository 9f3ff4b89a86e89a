"""`expert`'s findings for one match, for the page: a pickled log in, and pickled findings out."""

import os
import pickle
import sys

from barpoint.v1 import event_pb2

if sys.platform != "win32":
    os.nice(19)  # before NumPy loads, since bots may be on the clock

from barpoint_server.analysis.expert_judge import ExpertJudge
from barpoint_server.analysis.findings import findings_in

events = list(map(event_pb2.Event.FromString, pickle.load(sys.stdin.buffer)))
pickle.dump(list(findings_in(events, ExpertJudge(), with_errors=True)), sys.stdout.buffer)
