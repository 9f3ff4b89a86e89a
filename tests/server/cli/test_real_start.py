"""Commands and their bots from a real start, since the other tests fork them with all imported.

A run on a cluster has its real start in tests/server/runs/test_in_batches.py.
"""

from tests.support import cup


def test_a_file_an_engine_and_a_built_in_bot_play_a_tournament(shell):
    shell.write("mine.py", "def choose(prompt):\n    return 0\n")
    bots = {"file": "mine.py", "engine": "cmd:while read line; do echo 0; done", "own": "greedy"}
    cup.write_cup(shell, bots, variant="grasshopper", max_decisions=4, concurrency=1)

    standings = shell.json(
        "tournament", "run", "cup.toml", "--listen", "127.0.0.1:0", real_start=True
    )

    assert standings["endings"] == {"max_decisions": 3}


def test_serve_plays_its_own_bot_and_stops_on_sigterm(shell, connect):
    server = shell.serve(real_start=True)
    bot = connect(server.address, "ann")
    bot.seek("grasshopper", "random")
    bot.answer(bot.next_prompt(), action="resign")
    bot.play_out()

    server.popen.terminate()

    assert server.wait() == 0
    assert shell.json("verify")["matches"] == 1
