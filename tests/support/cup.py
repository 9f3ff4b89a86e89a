"""A tournament named Cup, and a recount of its log that shares no code with the referee."""

import contextlib
import json
import sqlite3
from collections import Counter, defaultdict

from tests.support.commands import wait_until

# It stops in the middle of its match for as long as a file named `hold` exists.
HOLDING_BOT = """
import pathlib, time

class Bot:
    decisions = 0

    def choose(self, prompt):
        self.decisions += 1
        while self.decisions > 2 and pathlib.Path("hold").exists():
            pathlib.Path("holding").touch()
            time.sleep(0.01)
        return prompt.bot_seed % len(prompt.actions)
"""


def write_cup(shell, bots, **keys):
    """Write cup.toml. Matches are short unless the keys say otherwise."""
    keys = {"name": "Cup", "variant": "backgammon", "matches": 1, "clock": "move=60s", **keys}
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    lines += ["[bots]", *(f"{json.dumps(name)} = {json.dumps(bots[name])}" for name in bots)]
    shell.write("cup.toml", "\n".join(lines) + "\n")


def add_bots(shell, *arguments):
    """Each name's new token."""
    return {bot["name"]: bot["token"] for bot in shell.json("bots", "add", *arguments)["bots"]}


def sql(shell, statement):
    """The rows, or none while the database is not yet made."""
    uri = f"{(shell.folder / 'barpoint.db').as_uri()}?mode=rw"
    try:
        with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=60)) as database, database:
            return database.execute(statement).fetchall()
    except sqlite3.OperationalError as error:
        if "unable to open" in str(error) or "no such table" in str(error):
            return []
        raise


def wait_for_results(shell, count):
    finished = "SELECT id FROM matches WHERE end_seq > 0"
    wait_until(lambda: len(sql(shell, finished)) >= count, f"{count} results")


def kill(shell, process):
    """Kill a referee, and let its lease run out at once instead of in four seconds."""
    process.popen.kill()
    process.wait()
    sql(shell, "DELETE FROM owners")


def outcome(runner):
    """The standings that a `--json` run prints at its end."""
    assert runner.wait() == 0, runner.stderr
    return json.loads(runner.stdout)


def logged_matches(shell):
    """The exported matches, oldest first: the fields of their first and last events."""
    matches = defaultdict(lambda: {"restarts": 0})
    for event in shell.events("--tournament", "Cup"):
        match = matches[event["match_id"]]
        match.update(event.get("match_started", {}), id=event["match_id"])
        match.update(event.get("match_ended", {}))
        match["restarts"] += event.get("presence", {}).get("change") == "PRESENCE_CHANGE_RESTARTED"
    return list(matches.values())


def winner(match):
    seat = {"RESULT_WIN_SEAT_0": 0, "RESULT_WIN_SEAT_1": 1}.get(match["result"])
    return None if seat is None else match["bots"][seat]


def column(standings, key):
    return {bot["name"]: bot[key] for bot in standings["bots"]}


def assert_each_counts_once(standings, matches, scheduled):
    assert len({(match["round"], match["slot"]) for match in matches}) == len(matches) == scheduled
    assert (standings["status"], standings["matches"]) == ("finished", scheduled)
    recount = {key: Counter() for key in ("wins", "draws", "losses", "points")}
    for match in matches:
        for bot, points in zip(match["bots"], match["score"], strict=True):
            key = {bot: "wins", None: "draws"}.get(winner(match), "losses")
            recount[key][bot] += 1
            recount["points"][bot] += points
    assert {key: Counter(column(standings, key)) for key in recount} == recount


def first_to_act_resigns(*bots):
    """End the match of two RawBots. Returns its id and the name of the loser."""

    def prompted():
        for bot in bots:
            ended = {event.match_id for event in bot.endings}
            if bot.prompts and bot.prompts[-1].match_id not in ended:
                return bot
        return None

    loser = wait_until(prompted, "a prompt")
    prompt = loser.prompts[-1]
    loser.answer(prompt, action="resign")
    for bot in bots:
        bot.wait_for(lambda bot=bot: prompt.match_id in {e.match_id for e in bot.endings})
    return prompt.match_id, loser.welcome.name
