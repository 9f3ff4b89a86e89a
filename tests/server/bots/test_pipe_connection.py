"""An engine on pipes is refereed as any other bot is."""

import sys

# At each prompt it looks in the database, and comments with what it finds, and its parent.
LOOKING_ENGINE = """
import json, os, sqlite3, sys

for line in sys.stdin:
    prompt = json.loads(line).get("prompt")
    if not prompt:
        print("ready", flush=True)
        continue
    ((stored,),) = sqlite3.connect("barpoint.db").execute("SELECT max(seq) FROM events")
    comment = f"{stored} {os.getppid()}"
    print(json.dumps({"seq": prompt["seq"], "index": 0, "comment": comment}), flush=True)
"""


def test_all_before_a_prompt_is_committed_and_no_process_stands_between(shell):
    shell.write("engine.py", LOOKING_ENGINE)
    engine = f"cmd:exec {sys.executable} engine.py"
    run = shell.start("match", "backgammon", engine, engine, "--max-decisions", 20)
    assert run.wait() == 0, run.stderr

    acted = [event for event in shell.events() if "acted" in event]
    assert len(acted) == 20
    for event in acted:
        assert event["acted"]["comment"] == f"{event['seq'] - 1} {run.popen.pid}"
