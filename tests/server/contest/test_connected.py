"""A contest whose teams run their own bots. It needs no sandbox."""

import contextlib

from barpoint.v1 import game_pb2, guest_pb2, guest_pb2_grpc
from barpoint_client.channel import Endpoint
from tests.support.commands import PATIENCE, wait_until
from tests.support.contest import QUICK, ServedContest
from tests.support.host import refused
from tests.support.local_referee import ending
from tests.support.raw_bot import RawBot
from tests.support.visitor import Visitor

TEXT = f'{QUICK}entry = "connect"\nmarks.matches = 2\nfinal.matches = 2\nfinal.no_show = "1s"\n'
BOT = "VERSION = {version!r}\ndef choose(prompt):\n    return {answer!r}\n"


def connect(shell, contest, team, version, answer=0):
    shell.write(f"{team}.py", BOT.format(version=version, answer=answer))
    return shell.start("bot", f"{team}.py", *contest.flags(team))


def test_the_ladder_plays_whoever_is_online_and_rates_each_version_that_says_hello(shell):
    contest = ServedContest(shell, TEXT)
    contest.join("owls", "foxes", "hares", "moles")
    first = connect(shell, contest, "owls", "one", "resign")
    assert contest.at_rest(2)["owls"]["elo"] < 0
    with refused("FAILED_PRECONDITION", "'foxes' is not online"):
        contest.call("CreateChallenge", "owls", opponent="foxes")
    with refused("INVALID_ARGUMENT", "takes no uploads"):
        contest.send("owls", b"x", "bot.py")

    first.popen.kill()
    connect(shell, contest, "owls", "two"), connect(shell, contest, "foxes", "")
    contest.ladder(lambda ladder: {bot["version"] for bot in ladder["bots"]} == {1, 2})
    assert contest.at_rest(3)["owls"]["digest"] is None
    listed = shell.json("submissions", *contest.flags("owls"))["submissions"]
    assert [(each["message"], each["matches"] >= 4) for each in listed] == [
        ("one", True),
        ("two", True),
    ]
    challenge = shell.json("challenge", "owls", "--matches", 3, *contest.flags("foxes"))
    assert challenge["matches"] == 3

    gone = connect(shell, contest, "moles", "")
    contest.at_rest(4)
    gone.popen.kill()
    shell.run("contest", "close", *contest.flags("host"))
    contest.finished()
    marks = shell.json("contest", "marks")["teams"]
    counts = [(team["name"], team["rank"], team["baselines"]["random"]["draws"]) for team in marks]
    assert counts == [("foxes", 1, 2), ("owls", 1, 2), ("moles", 3, 0), ("hares", None, 0)]
    assert [team["note"] for team in marks[1:3]] == ["", "absent from 6 matches"]
    assert shell.json("verify")["ok"]

    shell.write("contest.toml", TEXT.replace("marks.matches = 2", "marks.matches = 4"))
    wait_until(lambda: contest.call("GetContest").warnings, seconds=0.1)
    shell.run("contest", "extend", "2100-01-01T00:00Z", "--reopen")
    wait_until(lambda: contest.call("GetContest").plan.marks_matches == 4, seconds=0.1)


def test_an_edit_takes_effect_while_it_runs_or_the_host_is_told_why_not(shell):
    def warnings():
        return list(contest.call("GetContest").warnings)

    contest = ServedContest(shell, TEXT)
    contest.join("owls")
    connect(shell, contest, "owls", "")
    contest.at_rest(2)
    shell.write("contest.toml", f'{TEXT}clock = "move=1s"\n')
    (warning,) = wait_until(warnings, seconds=0.1)
    assert "not in effect: clock was move=10s and is now move=1s" in warning
    refusal = shell.run("serve", "--contest", "contest.toml", "--listen", "127.0.0.1:0", status=2)
    assert "clock was move=10s" in refusal.stderr

    edited = (
        TEXT.replace('"open"', '"closed"') + '[baselines]\nrandom = "random"\ncoach = "greedy"\n'
    )
    shell.write("contest.toml", edited)
    assert contest.at_rest(3).keys() == {"owls", "random", "coach"}
    assert warnings() == []
    with refused("PERMISSION_DENIED", "ask the host for a token"):
        contest.join("foxes")


def test_a_second_server_takes_over_with_the_edits_and_rulings_since_its_start(shell):
    first = ServedContest(shell, f"{TEXT}deadline = 2100-01-01T00:00:00Z\n")
    second = ServedContest(shell, f"{TEXT}deadline = 2100-01-01T00:00:00Z\n")
    second.process.logged("another server runs the contest, so this one stands by")
    second.join("owls")
    shell.write("contest.toml", f"{TEXT}deadline = 2101-01-01T00:00:00Z\n")
    wait_until(lambda: second.call("GetContest").deadline.ToDatetime().year == 2101, seconds=0.1)
    shell.run("contest", "extend", "2102-01-01T00:00Z")
    connect(shell, second, "owls", "")
    first.process.popen.kill()
    assert second.at_rest(2)["owls"]["matches"] >= 4
    second.process.logged("contest file read")
    assert second.ladder()["deadline"].startswith("2102")


def test_a_baseline_that_does_not_play_stops_the_start_and_nothing_is_stored(shell):
    shell.write("coach.py", "import torch\n")
    shell.write("contest.toml", f'{TEXT}baselines.coach = "coach.py"\n')
    flags = "--contest", "contest.toml", "--listen", "127.0.0.1:0", "--web", "127.0.0.1:0"
    said = shell.run("serve", *flags, status=2).stderr
    assert "the baseline 'coach' does not play" in said
    assert "No module named 'torch'" in said
    assert "there is no contest here" in shell.run("contest", "marks", status=2).stderr


def test_a_guest_of_a_baseline_leaves_it_to_the_ladder(shell):
    shell.write("coach.py", BOT.format(version="", answer=0))
    contest = ServedContest(shell, f'{TEXT}baselines.coach = "coach.py"\n', least_matches=2)
    contest.join("owls")
    guest = Visitor(contest.url)
    wait_until(lambda: "coach" in str(guest.get("opponents")), "the baseline", 0.05)
    guest.sit("coach")
    waiting = guest.decision()
    connect(shell, contest, "owls", "")
    contest.at_rest(2)
    assert guest.decision()["seq"] == waiting["seq"]


def test_a_guest_plays_a_team_that_is_online_until_the_final_begins(shell):
    def ask(method, **fields):
        request = getattr(guest_pb2, f"{method}Request")(**fields)
        with Endpoint(contest.address).channel() as channel:
            return getattr(guest_pb2_grpc.GuestServiceStub(channel), method)(request, PATIENCE)

    def create():
        return ask("CreateGuestMatch", opponent="owls", variant="grasshopper")

    def sit(stack):
        wait_until(lambda: "owls" in str(ask("ListOpponents").opponents), "room", 0.05)
        guest = RawBot(contest.address, "", token=create().token)
        return stack.enter_context(contextlib.closing(guest))

    contest = ServedContest(shell, TEXT.replace('"1s"', '"10m"'), least_matches=2)
    contest.join("owls", "foxes")
    with contextlib.ExitStack() as stack:
        with refused("FAILED_PRECONDITION", "no bot named 'owls'"):
            create()
        owls = connect(shell, contest, "owls", "")
        contest.at_rest(2)
        (last,) = sit(stack).play_out()
        assert last.match_ended.ending == game_pb2.ENDING_MAX_DECISIONS
        in_the_way = sit(stack)
        in_the_way.next_prompt()
        number = contest.call("CreateChallenge", "owls", opponent="random").number
        assert ending(in_the_way).detail == "owls is needed for a challenge"
        wait_until(
            lambda: contest.call("GetChallenge", "owls", number=number).over, "its end", 0.05
        )
        in_the_way = sit(stack)
        in_the_way.next_prompt()
        slow = stack.enter_context(
            contextlib.closing(RawBot(contest.address, "", token=contest.tokens["foxes"]))
        )
        assert ending(in_the_way).detail == "owls is needed on the ladder"
        slow.close()
        assert shell.json("list", "--bot", " OWLS", *contest.flags("owls"))["matches"]
        assert shell.json("list", "--bot", " OWLS")["matches"]
        idle = sit(stack)
        idle.next_prompt()
        owls.popen.kill()  # so that the marks wait for it
        contest.call("AddContestRuling", ruling={"close": {}})
        assert "the final is being played" in ending(idle).detail
        with refused("FAILED_PRECONDITION", "the final is being played"):
            create()
