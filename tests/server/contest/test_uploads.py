"""What a server takes as an upload, and who may ask for what."""

import itertools
import stat
import urllib.request
import warnings
import zipfile

from barpoint.v1 import contest_pb2
from barpoint_server.bots.folders.source import read_source
from tests.support.contest import HEAD, QUICK, ServedContest, engine, zipped
from tests.support.folders import FIRST_ACTION, needs_sandbox
from tests.support.host import refused
from tests.support.raw_bot import RawBot

pytestmark = needs_sandbox

BASELINE = 'baselines.novice = "novice"\n'
SECRET_BOT = """\
import os
def choose(prompt):
    print("PRIVATE print")
    if os.environ["BARPOINT_NAME"] == "owls":  # so not in its trial
        raise ValueError("PRIVATE traceback")
    return 0
"""


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = stat.S_IFLNK << 16
    return info


def bad_archives():
    with warnings.catch_warnings(action="ignore"):  # of the duplicate
        yield zipped([("bot.py", "a"), ("bot.py", "b")]), "two members are called 'bot.py'"
    yield zipped([("../bot.py", "")]), "'../bot.py' is outside"
    yield zipped([("/tmp/bot.py", "")]), "'/tmp/bot.py' is outside"
    yield zipped([(link("bot.py"), "other.py")]), "'bot.py' is a link"
    yield zipped((zipfile.ZipInfo(f"{n:x}"), "") for n in range(100_000)), "limit of 10,000 files"
    inflated = bytearray(zipped([("big", "0")]))
    at = inflated.index(b"PK\1\2") + 24  # its size, in the index
    inflated[at : at + 4] = (2**30).to_bytes(4, "little")
    yield bytes(inflated), "limit of 256 MiB unpacked"
    yield b"PK not a zip", "is damaged"


def test_an_upload_plays_however_it_was_packed_and_a_bad_one_is_refused_by_name(shell):
    engine(shell.folder / "novice")
    contest = ServedContest(shell, f'{QUICK}{BASELINE}limits.upload_size = "10M"\n')
    contest.join("owls")
    files = {"bot.toml": 'run = "cmd:./play"', "play": f"#!/bin/sh\n{FIRST_ACTION}"}
    from_finder = [(f"My Bot/{name}", text) for name, text in files.items()]  # with no modes
    from_finder += [("__MACOSX/My Bot/._play", "x"), ("My Bot/.DS_Store", "x")]
    first = contest.send("owls", zipped(from_finder), "C:\\Users\\Ann\\My Bot.zip")
    again = contest.send("owls", zipped(files.items()))
    assert (first.version, again.version, again.digest) == (1, 1, first.digest)
    assert contest.at_rest(2)["owls"]["digest"] == first.digest

    for archive, words in bad_archives():
        with refused("INVALID_ARGUMENT", words):
            contest.send("owls", archive)
    endless = itertools.chain(
        [contest_pb2.SubmitRequest(file_name="bot.zip", size=2**30)],
        itertools.repeat(contest_pb2.SubmitRequest(data=bytes(2**18)), 2**12),
    )
    with refused("INVALID_ARGUMENT", "over the limit of 10M"):
        contest.call("Submit", "owls", endless)
    for fields, words in (
        ({"size": 5}, "2 bytes short"),
        ({"size": 2}, "longer than its size"),
        ({"name": ".."}, "cannot be an upload's name"),
        ({"message": "x" * 257}, "over 256 bytes"),
    ):
        with refused("INVALID_ARGUMENT", words):
            contest.send("owls", b"abc", **{"name": "bot.py", **fields})
    assert contest.statuses("owls") == ["active"]

    weights = bytes(range(256)) * 3000  # in several parts, each way
    large = contest.send("owls", zipped([*files.items(), (zipfile.ZipInfo("weights"), weights)]))
    assert contest.statuses("owls") == ["inactive", "active"]
    shell.run("contest", "export", "code", *contest.flags("host"))
    assert read_source(shell.folder / "code/owls").digest == large.digest


def test_a_rival_gets_no_code_prints_or_tracebacks_by_any_call_or_route(shell):
    engine(shell.folder / "novice")
    contest = ServedContest(shell, f'{HEAD}sign_up = "open"\n{BASELINE}', least_matches=1)
    contest.join("owls", "foxes", "revoked")
    shell.run("bots", "revoke", "revoked")
    digest = contest.send("owls", SECRET_BOT.encode(), "bot.py").digest
    contest.hand_in("foxes")
    assert (contest.statuses("owls"), contest.statuses("foxes")) == (["active"], ["active"])
    (match_id,) = shell.json("challenge", "owls", *contest.flags("foxes"))["match_ids"]
    own = shell.run("logs", "--match", match_id, *contest.flags("owls")).stdout
    assert "PRIVATE print" in own
    assert 'File "/bot/bot.py", line 5, in choose' in own
    assert shell.run("logs", "--match", match_id, "--team", "owls").stdout == own

    as_owls = {"team": "owls"}
    calls = {
        "ListSubmissions": as_owls,
        "Activate": {**as_owls, "version": 1},
        "GetLogs": {**as_owls, "match_id": match_id},
        "CreateChallenge": {**as_owls, "opponent": "novice"},
        "GetChallenge": {**as_owls, "number": 1},
        "Submit": as_owls,
        "GetCode": {"digest": digest},
        "GetMarks": {},
        "AddContestRuling": {"ruling": {"close": {}}},
    }
    every = {
        method.name for method in contest_pb2.DESCRIPTOR.services_by_name["ContestService"].methods
    }
    assert every - calls.keys() == {"GetContest", "GetLadder", "GetTeam", "Join"}
    for (method, fields), caller in itertools.product(calls.items(), ("foxes", "revoked", "")):
        request = getattr(contest_pb2, f"{method}Request")(**fields)
        denied = caller == "foxes" and "team" in fields
        with refused("PERMISSION_DENIED" if denied else "UNAUTHENTICATED", ""):
            contest.call(method, caller, iter([request]) if method == "Submit" else request)

    seen = [
        contest.call("GetContest", "foxes"),
        contest.call("GetLadder", "foxes"),
        contest.call("GetChallenge", "foxes", number=1),
        contest.call("GetLogs", "foxes", match_id=match_id),
        *(shell.run(command, *contest.flags("foxes")).stdout for command in ("export", "list")),
    ]
    of_the_match = [f"/matches/{match_id}{end}" for end in ("", "/log", "/events")]
    for route in ("/index", "/matches", *of_the_match):
        with urllib.request.urlopen(f"{contest.process.url}api{route}") as page:
            seen.append(page.read())
    assert "owls crashed: ValueError" in str(seen)
    assert "PRIVATE" not in str(seen)
    with refused("NOT_FOUND", "has no challenge 1"):
        contest.call("GetChallenge", "owls", number=1)

    laptop = RawBot(contest.address, "owls", token=contest.tokens["owls"])
    laptop.close()
    assert "plays what you upload" in laptop.status[1]  # or it could answer for its sandbox
