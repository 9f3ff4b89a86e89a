"""A small played database, which the tests of the reading commands share."""

import json

from tests.support.commands import Shell

ODD_NAME = '"q" {b} [bold]<i>é\nx'
ODD_COMMENT = 'say "no" {0} [red]<b>it</b> \\ é 🎲\n\x1b[2J\u2028end'
TALKER = f"""
def choose(prompt):
    return prompt.bot_seed % len(prompt.actions), {ODD_COMMENT!r} + str(prompt.bot_seed)
"""


class Played(Shell):
    """Two Grasshopper matches of ODD_NAME v random, then Acey-Deucey between greedy and random.

    `logs` has their events, oldest match first, and all.jsonl is their export. Only read from it.
    """

    def __init__(self, folder):
        super().__init__(folder)
        self.db = folder / "barpoint.db"
        self.write("talker.py", TALKER)
        talker = f"{ODD_NAME}=talker.py"
        self.summary = self.json(
            "match", "grasshopper", talker, "random", "--matches", 2, "--seed", 1
        )
        self.run("match", "acey-deucey", "greedy", "random", "--seed", 1)
        self.exported = self.run("export").stdout
        self.file = self.write("all.jsonl", self.exported)
        self.logs = by_match(map(json.loads, self.exported.splitlines()))
        self.ids = [log[0]["match_id"] for log in self.logs]


def by_match(events):
    """Exported events as a list for each match."""
    logs = {}
    for event in events:
        logs.setdefault(event["match_id"], []).append(event)
    return list(logs.values())


def of_kind(kind, events):
    """The bodies of the events of one kind."""
    return [event[kind] for event in events if kind in event]


def as_jsonl(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)
