"""One match in Chromium: live, replayed and exported."""

import contextlib
import copy
import re
from collections import Counter
from urllib.parse import urlsplit

import pytest
from google.protobuf import json_format
from playwright.sync_api import expect

from barpoint_referee.match import wire
from barpoint_referee.rules.variants import make_variant
from tests.server.web.static.steps import button, expect_usable, soon
from tests.server.web.support import MARKUP, Table
from tests.support.host import Host
from tests.support.mat_samples import GNUBG
from tests.support.visitor import Visitor

CHECKERS = """() => [...document.querySelectorAll(".checker")]
    .map(({ dataset }) => `${dataset.seat} ${dataset.place}`)"""
AT_EVERY_EVENT = f"""async (slider) => {{
    const drawn = [];
    for (let seq = 1; seq <= slider.max; seq++) {{
        slider.value = seq;
        await slider.dispatchEvent(new Event("input"));  // it is drawn in a microtask
        drawn.push(({CHECKERS})());
    }}
    return drawn;
}}"""
# The most decisions to play, and the places off the board that checkers have been in by then.
SHORT_GAMES = {
    "grasshopper": (200, {"reserve", "off"}),  # with passes near its end
    "acey-deucey": (12, {"reserve", "bar"}),
    "backgammon": (12, {"bar"}),
}


def logged_checkers(log):
    """After each event, how many checkers each seat has at each place."""
    checkers, found = Counter(), []
    for event in log:
        if event.WhichOneof("kind") in ("game_started", "acted"):
            position = getattr(event, event.WhichOneof("kind")).position
            mover, checkers = event.acted.seat or event.game_started.first_seat, Counter()
            for seat, side in ((mover, position.you), (1 - mover, position.opponent)):
                places = {"reserve": side.reserve, "bar": side.bar, "off": side.off}
                places |= dict(enumerate(side.points, 1))
                checkers += {f"{seat} {place}": count for place, count in places.items()}
        found.append(checkers)
    return found


def expect_event(page, log, seq):
    expect(page.locator(".viewer")).to_have_attribute("data-seq", str(seq))
    assert Counter(page.evaluate(CHECKERS)) == logged_checkers(log)[seq - 1]


def finished(host, connect, bots=None, **choice):
    """The id and the log of a short match."""
    table = Table(host, connect, bots, variant="backgammon")
    table.play(12, **choice)
    table.resign()
    return table.id, list(host.watch(table.id))


def test_a_judge_graphs_the_chances_marks_errors_and_shows_its_choice(host, connect, page):
    match_id, log = finished(host, connect)
    page.goto(f"{host.url}#/match/{match_id}")
    button(page, "Show errors and luck").click()
    expect(page.locator(".chance-plot")).to_contain_text("Chances")
    findings = Visitor(host.url).get(f"matches/{match_id}/analysis")["analysis"]["findings"]
    marked = [each for each in findings if each["mark"]]
    assert {"blunder", "lucky"} <= {each["mark"] for each in marked}
    expect(page.locator(".moves .judged")).to_have_text([re.compile(f["mark"]) for f in marked])
    expect(page.locator(".chance-plot .dot")).to_have_count(len(marked))

    blunder = next(f for f in marked if f["mark"] == "blunder" and "/" in f["better"])
    page.locator(f".moves li[data-seq='{blunder['seq']}']").click()
    expect(page.locator(".opinion")).to_contain_text(f"expert prefers {blunder['better']}")
    button(page, "Show it on the board").click()
    better = copy.deepcopy(log[blunder["seq"] - 1])
    better.acted.ClearField("position")
    json_format.ParseDict(blunder["better_position"], better.acted.position)
    expect(page.locator(".is-judges-choice")).to_be_visible()
    assert Counter(page.evaluate(CHECKERS)) == logged_checkers([better])[0]
    expect_usable(page)
    button(page, "Show what was played").click()
    expect_event(page, log, blunder["seq"])


def test_the_clock_of_a_bot_that_thinks_runs(host, connect, page):
    table = Table(host, connect, clock="bank=10m")
    page.goto(f"{host.url}#/match/{table.id}")
    clock = page.locator(".clock.running")
    expect(clock).not_to_have_text(clock.inner_text())
    table.resign()


@pytest.mark.parametrize("variant", SHORT_GAMES)
def test_a_live_match_grows_and_then_replays_as_its_log_says(host, connect, page, variant):
    decisions, places = SHORT_GAMES[variant]
    table = Table(host, connect, variant=variant)
    page.goto(f"{host.url}#/match/{table.id}")
    expect(page.locator(".verdict")).to_contain_text("Not finished")

    table.play_out(decisions)
    log = list(host.watch(table.id))
    expect(page.get_by_role("slider")).to_have_attribute("max", str(len(log)))
    page.keyboard.press("End")
    expect(page.locator(".verdict")).to_contain_text("dice all check")
    expect(page.locator(".moves li")).to_have_count(len(log))
    expect(page.locator(".moves .passed")).to_have_count(sum(e.HasField("passed") for e in log))
    drawn = page.get_by_role("slider").evaluate(AT_EVERY_EVENT)
    assert [Counter(checkers) for checkers in drawn] == logged_checkers(log)
    assert places <= {checker.split()[1] for checkers in drawn for checker in checkers}


def test_a_live_board_that_is_behind_says_so_hides_the_result_and_catches_up(host, connect, visit):
    table, tab = Table(host, connect), visit()
    tab.goto(f"{host.url}#/match/{table.id}")
    verdict, slider = tab.locator(".verdict"), tab.get_by_role("slider")
    table.play(1)
    expect(tab.locator(".checker.moved")).to_have_count(1)  # with no key pressed
    button(tab, "Pause").click()
    shown = int(slider.input_value())
    table.play(30)
    table.resign()
    length = len(list(host.watch(table.id)))
    expect(verdict).to_contain_text(f"The board is {length - shown} events behind")
    expect(tab.locator("main")).not_to_contain_text("wins the match")
    button(tab, "Catch up").click()
    expect(verdict).to_contain_text("wins the match")
    expect(slider).to_have_value(str(length))


def test_a_live_board_keeps_up_by_itself(host, connect, visit):
    table, tab = Table(host, connect, variant="backgammon"), visit()
    tab.goto(f"{host.url}#/match/{table.id}")
    expect(tab.locator(".verdict")).to_contain_text("Not finished")
    table.play(12)
    table.resign()
    soon(tab.locator(".verdict"), "dice all check")


def test_the_marks_are_of_the_selected_move_however_it_was_reached(host, connect, page):
    table = Table(host, connect)
    for action in ("in/A1", "in/A2", "in/A3", "in/A4", "A1/B5"):
        table.answer(action=action)
    table.resign()
    *_, before, move, _ = (event.seq for event in host.watch(table.id) if event.HasField("acted"))

    def expect_marks(seq, left, moved):
        expect(page.locator(".viewer")).to_have_attribute("data-seq", str(seq))
        places = "(marks) => marks.map((mark) => mark.dataset.place)"
        found = [page.locator(kind).evaluate_all(places) for kind in (".left", ".checker.moved")]
        assert found == [left, moved]

    page.goto(f"{host.url}#/match/{table.id}/{move}")
    expect_marks(move, ["1"], ["11"])
    page.keyboard.press("ArrowLeft")
    expect_marks(before, [], ["4"])
    page.keyboard.press("End")
    page.locator(f".moves [data-seq='{move}']").click()
    expect_marks(move, ["1"], ["11"])


def test_walls_crowns_and_rule_options_are_put_in_words(host, connect, page):
    table = Table(host, connect)
    for action in ("in/A1", "in/A2", "A1/B1", "in/A3", "in/A1", "in/A4", "A1/B1"):
        table.answer(action=action)
    table.resign()
    page.goto(f"{host.url}#/match/{table.id}/end")
    expect(page.locator(".moves")).to_contain_text("builds a wall on B1")
    expect(page.locator(".wall, .crown")).to_have_count(2)
    page.get_by_text("How Grasshopper is played").click()
    expect(page.locator(".guide p", has_text="crown").first).to_be_visible()

    table = Table(host, connect, variant="backgammon", rules={"cube": "off"}, points=3)
    table.resign()
    page.goto(f"{host.url}#/match/{table.id}")
    expect(page.locator(".viewer header")).to_contain_text("cube=off")


def test_a_loss_on_time_shows_in_the_clock_the_plot_and_the_list(host, connect, page):
    table = Table(host, connect, variant="backgammon", clock="bank=200ms")
    log = list(host.watch(table.id))
    seat = next(event.game_started.first_seat for event in log if event.HasField("game_started"))
    page.goto(f"{host.url}#/match/{table.id}/end")
    expect(page.locator(f".player[data-seat='{seat}'] .clock")).to_have_text("0 ms left")
    expect(page.locator(f".player[data-seat='{1 - seat}'] .clock")).to_have_text("200 ms left")
    silence = page.locator(".unanswered").inner_text()
    name, waited = re.fullmatch(r"(.+): no answer \((.+)\)", silence).groups()
    assert name == log[0].match_started.bots[seat]
    expect(page.locator(".time-plot")).to_contain_text(f"longest {waited}")
    expect(page.locator(f".bars-{seat}")).to_have_attribute("d", re.compile("^M[^M]+$"))


def test_the_keys_the_game_picker_and_the_address_go_together(host, connect, page):
    table = Table(host, connect, variant="backgammon", points=3)
    for _ in range(2):  # games, each ended by a double that is dropped
        table.answer(index=0), table.answer(action="double"), table.answer(action="drop")
    table.resign()
    log = list(host.watch(table.id))
    games = [event.seq for event in log if event.HasField("game_started")]
    page.goto(start := f"{host.url}#/match/{table.id}/{games[0]}")
    page.get_by_role("combobox", name="Game").select_option(label="Game 3")
    expect_event(page, log, games[2])
    page.get_by_role("slider").focus()
    for key, seq in (("[", games[1]), ("ArrowRight", games[1] + 1), ("Home", games[0])):
        page.keyboard.press(key)
        expect_event(page, log, seq)

    expect(page).to_have_url(start)
    button(page, "Play").click()
    expect(page).not_to_have_url(start)
    page.reload()
    expect_event(page, log, int(page.url.split("/")[-1]))
    copy = button(page, "Copy link")
    copy.scroll_into_view_if_needed()
    where = copy.bounding_box()
    copy.click()
    expect(page.locator(".copied code")).to_have_text(page.url)
    assert copy.bounding_box() == where


def test_a_link_opens_its_event_and_keys_and_slider_step_from_there(host, connect, page):
    match_id, log = finished(host, connect)
    first_board = next(event.seq for event in log if event.HasField("game_started"))
    page.goto(f"{host.url}#/match/{match_id}/12")
    expect_event(page, log, 12)
    steps = {"ArrowRight": 13, "PageDown": 23, "ArrowLeft": 22, "PageUp": 12, "End": len(log)}
    for key, seq in {**steps, "Home": first_board}.items():
        page.keyboard.press(key)
        expect_event(page, log, seq)
    page.get_by_role("slider").fill("20")
    expect_event(page, log, 20)
    expect(page).to_have_url(f"{host.url}#/match/{match_id}/20")
    page.get_by_label("Pace").select_option(label="Fastest")
    page.get_by_role("button", name="Play").click()
    expect_event(page, log, len(log))


def test_what_is_copied_and_downloaded_works_in_the_commands(host, connect, page, tmp_path):
    match_id, log = finished(host, connect)
    move = [event for event in log if "/" in event.acted.action][-1]
    page.goto(f"{host.url}#/match/{match_id}/{move.seq - 1}")

    def copy(what):
        page.get_by_role("button", name=f"Copy {what}").click()
        expect(page.locator(".copied code")).to_contain_text({"position": "|"}.get(what, match_id))
        return page.locator(".copied code").inner_text()

    dice = "-".join(map(str, log[move.seq - 2].rolled.dice))
    legal = host.shell.run("legal", "backgammon", copy("position"), "--dice", dice).stdout
    assert move.acted.action in legal
    ask = copy("ask command").replace("mybot.py", "random").split()
    assert ask[-4:] == ["--server", host.address, "--seq", str(move.seq - 1)]
    assert host.shell.json(*ask[1:])["action"] in legal
    page.keyboard.press("ArrowRight")  # to the move itself, which is still that decision
    expect_event(page, log, move.seq)
    assert copy("ask command").split()[3:] == ask[3:]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download log").click()
    download.value.save_as(tmp_path / "log.jsonl")
    assert host.shell.json("verify", tmp_path / "log.jsonl")["matches"] == 1


def test_at_the_end_what_is_copied_is_the_decision_that_was_lost(host, connect, page):
    table = Table(host, connect, variant="backgammon")
    seats = host.get(table.id).started.bots
    table.play(1 if table.bots[0].welcome.name == seats[0] else 2)  # so that seat 1 is to act
    table.resign()
    page.goto(f"{host.url}#/match/{table.id}/end")
    (loser,) = (bot for bot in table.bots if bot.welcome.name == seats[1])
    button(page, "Copy position").click()
    expect(page.locator(".copied code")).to_contain_text("|")
    copied = make_variant("backgammon").read_position(page.locator(".copied code").inner_text())
    assert wire.position_message(copied) == loser.prompts[-1].position
    button(page, "Copy ask command").click()
    expect(page.locator(".copied code")).to_contain_text("--seq")
    ask = page.locator(".copied code").inner_text().replace("mybot.py", "random").split()
    assert host.shell.json(*ask[1:])["action"] in loser.prompts[-1].actions


def expect_markup_as_text(page):
    expect(page.locator("h1")).to_contain_text(MARKUP)
    expect(page.locator(".moves q").first).to_have_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)


def test_markup_stays_text_and_the_exported_file_needs_no_network(host, connect, page):
    match_id, log = finished(host, connect, [MARKUP, "plain"], comment=MARKUP)
    page.goto(f"{host.url}#/match/{match_id}")
    expect_markup_as_text(page)

    exported = host.shell.run("export", match_id, "--format", "html").stdout
    assert exported.isascii()
    address, requests = host.shell.write("match.html", exported).as_uri(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{address}#15")
    expect_markup_as_text(page)
    expect_event(page, log, 15)
    page.keyboard.press("End")
    expect_event(page, log, len(log))
    expect(page.locator(".verdict")).to_contain_text("dice all check")
    assert requests == [address]


def test_an_imported_match_has_no_clocks_and_says_that_its_dice_have_no_proof(shell, page):
    exported = shell.run("export", "-", "--format", "html", stdin=GNUBG.replace("Bob", "<b>B</b>"))
    page.goto(shell.write("match.html", exported.stdout).as_uri())

    expect(page.locator("h1")).to_contain_text("<b>B</b>")
    expect(page.locator(".verdict")).to_contain_text("The moves and scores all check")
    expect(page.locator(".verdict")).to_contain_text("no proof of its dice and no clocks")
    expect(page.locator(".clock, .time-plot")).to_have_count(0)
    expect(page.locator(".stage")).not_to_contain_text("not connected")
    page.keyboard.press("End")
    expect(page.locator(".player .score")).to_have_text(["2 / 3", "3 / 3"])


def test_refusals_and_disconnections_show_at_once_and_comments_at_the_end(host, connect, page):
    table = Table(host, connect)
    table.answer(action="nonsense")
    table.play(2, comment="my plan")
    table.bots[1].close()
    page.goto(f"{host.url}#/match/{table.id}")
    expect(page.locator(".moves .refused")).to_contain_text("is refused")
    expect(page.locator(".moves")).to_contain_text("is disconnected")
    expect(page.locator(".moves q")).to_have_count(0)
    page.get_by_label("Pace").select_option(label="Fastest")
    host.abort(table.id, MARKUP)
    expect(page.locator(".verdict")).to_contain_text(MARKUP)
    expect(page.locator(".moves q")).to_have_text(["my plan"] * 2)


def test_the_page_picks_up_after_a_restart(shell, connect, page):
    page.may_fail_to_load = True
    with contextlib.closing(Host(shell)) as old:
        table = Table(old, connect)
        table.play(2)
        page.goto(f"{old.process.url}#/match/{table.id}")
        expect(page.locator(".moves .acted")).to_have_count(2)
        page.get_by_label("Pace").select_option(label="Fastest")
        old.process.popen.terminate()
        old.process.wait()
    expect(page.locator("#connection")).to_have_text("Reconnecting…")
    with contextlib.closing(Host(shell, web=urlsplit(old.process.url).netloc)) as new:
        expect(page.locator(".moves")).to_contain_text("the referee restarted")
        new.abort(table.id)
        expect(page.locator(".verdict")).to_contain_text("dice all check")
        expect(page.locator(".moves li")).to_have_count(len(list(new.watch(table.id))))
        expect(page.locator("#connection")).to_be_empty()
