"""`barpoint list` and `barpoint watch`, on a database and on a server."""

import json
import signal

from tests.support.commands import wait_until
from tests.support.played import of_kind
from tests.support.screen import on_screen


def ids(listing):
    return [match["match_id"] for match in listing["matches"]]


def lines(process):
    return [json.loads(line) for line in process.stdout.split("\n")[:-1]]


def test_list_shows_one_line_for_each_match_with_the_newest_first(played):
    header, *rows = played.run("list").stdout.splitlines()

    assert header.split()[0] == "Match"
    assert [row.split()[0] for row in rows] == played.ids[::-1]
    assert "greedy v random" in rows[0]
    assert r'"q" {b} [bold]<i>é\nx v random' in rows[2]


def test_list_filters_and_says_when_there_are_more(played):
    assert ids(played.json("list", "--bot", "greedy")) == played.ids[2:]

    done = played.run("list", "--variant", "grasshopper", "--limit", 1, "--json")

    assert ids(json.loads(done.stdout)) == [played.ids[1]]
    assert "--limit" in done.stderr


def test_a_named_database_wins_over_the_server_variable(played):
    listing = played.json("list", "--db", "barpoint.db", env={"BARPOINT_SERVER": "not an address"})
    assert ids(listing) == played.ids[::-1]


def test_watching_on_a_terminal_draws_the_board_to_the_end(played):
    with on_screen(played.folder, "watch", played.ids[0]) as screen:
        assert screen.wait() == 0
        shown = screen.text()
    assert "┌" in shown
    assert f"{len(played.logs[0]):>4}  " in shown


def test_a_running_match_can_be_read_from_the_database_and_from_the_server(shell, connect):
    server = shell.serve("--clock", "none")
    sources = [(), ("--server", server.address)]
    feeds = [shell.start("watch", "--json", *source) for source in sources]
    wait_until(lambda: all("Watching" in feed.stderr for feed in feeds), "the feeds")
    bot = connect(server.address, "ann")
    bot.seek("grasshopper", "random")
    bot.answer(bot.next_prompt(), comment="my plan")
    prompt = bot.next_prompt()

    watchers = [shell.start("watch", prompt.match_id[:5], "--json", *s) for s in sources]
    for watcher in watchers:
        wait_until(lambda w=watcher: len(lines(w)) >= prompt.seq, "the events so far")
        assert "my plan" not in watcher.stdout
    from_server = shell.json("list", "--unfinished", env={"BARPOINT_SERVER": server.address})
    assert ids(from_server) == [prompt.match_id]
    assert shell.json("list", "--unfinished") == from_server
    unfinished = shell.events()
    assert len(unfinished) == prompt.seq
    assert shell.json("verify")["unfinished"] == 1

    bot.answer(prompt, action="resign")

    for watcher in watchers:
        assert watcher.wait() == 0
    log = shell.events()
    assert log[-1]["match_ended"]["ending"] == "ENDING_RESIGNED"
    for watcher in watchers:
        assert [event["seq"] for event in lines(watcher)] == [event["seq"] for event in log]
    assert "my plan" in [acted["comment"] for acted in of_kind("acted", log)]
    for feed in feeds:
        wait_until(lambda f=feed: len(lines(f)) == 2, "the end of the match")
        feed.popen.send_signal(signal.SIGINT)
        assert feed.wait() == 130
        assert lines(feed) == [log[0], log[-1]]
        assert "Traceback" not in feed.stderr
