"""The home page and the pages of tournaments, in Chromium."""

import contextlib
import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from barpoint.v1.tournament_pb2 import Entrant, Ruling
from tests.referee.tournament.paper import Paper
from tests.server.web.static.steps import button, expect_usable, link, soon
from tests.server.web.support import MARKUP, Table, start_view
from tests.support.commands import Shell
from tests.support.host import Host

CUP = "<b>Cup</b> #1/2?%"
BOTS = ["ann", MARKUP, "cy"]


def tournament_file(name, form, matches):
    keys = {"name": name, "variant": "backgammon", "format": form, "matches": matches}
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    return "\n".join([*lines, "[bots]", *(f'{json.dumps(bot)} = "random"' for bot in BOTS)])


@pytest.fixture(scope="module")
def played(tmp_path_factory, tab):
    """`view` on a drawn match, a knockout of 2 matches, and a round robin of 27 with a ruling."""
    with contextlib.closing(Shell(tmp_path_factory.mktemp("played"))) as shell:
        limit = ("--max-decisions", 5, "--name", "stuck")
        shell.run("match", "acey-deucey", "random", "greedy", *limit)
        for name, form, matches in (("Final", "knockout", 1), (CUP, "round-robin", 9)):
            shell.write("cup.toml", tournament_file(name, form, matches))
            setattr(shell, form.replace("-", "_"), shell.json("tournament", "run", "cup.toml"))
        shell.run("tournament", "set", CUP, "--clock", "move=5s", "--reason", MARKUP)
        shell.url = start_view(shell).url
        yield shell


def test_an_empty_home_page_says_what_to_do_and_fills_by_itself(shell, connect, visit):
    page = visit()
    with contextlib.closing(Host(shell)) as host:
        page.goto(start_view(shell).url)
        expect(page.locator(".empty code")).to_have_count(3)
        table = Table(host, connect, [MARKUP, "bob"], variant="backgammon")
    expect(page.locator(".card .checker")).to_have_count(30)
    expect(page.locator(".card")).to_contain_text(MARKUP)
    table.resign()
    expect(page.locator(".card")).to_have_count(0)
    soon(finished := link(page.locator(".finished"), f"{MARKUP} v bob"))
    finished.click()
    expect(page.locator(".verdict")).to_contain_text("resign")


def test_finished_matches_are_paged_and_filtered(played, page):
    rows = page.locator(".finished tbody tr")
    page.goto(f"{played.url}#/")
    expect(rows).to_have_count(25)
    page.get_by_role("link", name="Older").click()
    expect(rows).to_have_count(5)
    page.get_by_label("Bot").fill("ann")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(19)
    for label, none, some in (
        ("Variant", "grasshopper", "backgammon"),
        ("Ending", "timeout", "normal"),
    ):
        for option, count in ((none, 0), (some, 19)):
            page.get_by_label(label).select_option(option)
            page.get_by_role("button", name="Filter").click()
            expect(page.locator(".finished")).to_contain_text("ann" if count else "No match fits")
            expect(rows).to_have_count(count)


def test_a_bots_name_is_found_however_it_is_typed_and_its_results_are_counted(played, page):
    (ann,) = (bot for bot in played.round_robin["bots"] if bot["name"] == "ann")
    page.goto(f"{played.url}#/?tournament={quote(CUP, safe='')}")
    page.get_by_label("Bot").fill(" ANN ")
    page.get_by_label("Its result").select_option("lost")
    button(page, "Filter").click()
    results = f"as played, ann has {ann['wins']} won, {ann['losses']} lost, 0 drawn"
    expect(page.locator(".total")).to_have_text(re.compile(f"^{ann['losses']} match.* {results}$"))
    expect(page.locator(".finished .badge")).to_have_text(["lost"] * ann["losses"])
    link(page, f"{ann['wins']} won").click()
    expect(page.locator(".finished .badge")).to_have_text(["won"] * ann["wins"])


def test_every_one_of_many_running_matches_can_be_reached(host, page):
    ids = [host.create().match_id for _ in range(20)]
    page.goto(f"{host.url}#/")
    page.get_by_role("link", name=re.compile(r"All \d+ running matches")).click()
    expect(page.locator(".total")).to_be_visible()
    for match_id in ids:
        expect(page.locator(f".finished a[href$='{match_id}']")).to_be_attached()
    for match_id in ids:
        host.abort(match_id)


def test_a_tournament_shows_standings_and_rulings_and_its_cells_open_matches(played, page):
    page.goto(f"{played.url}#/")
    page.get_by_role("link", name=CUP).click()
    expect(page.locator("h1")).to_have_text(CUP)
    ranked = sorted(played.round_robin["bots"], key=lambda bot: bot["rank"])
    expect(page.locator(".standings tbody th")).to_have_text([bot["name"] for bot in ranked])
    expect(page.locator(".standings strong")).to_have_text([f"{b['score']:g}" for b in ranked])
    expect(page.locator(".standings .interval")).to_have_count(3)
    expect(page.locator(".rulings")).to_contain_text(MARKUP)
    played.run("tournament", "set", CUP, "--clock", "move=6s", "--reason", "while it is open")
    expect(page.locator(".rulings")).to_contain_text("while it is open")
    expect(page.locator("main img, main b")).to_have_count(0)

    page.locator(".crosstable td a").first.click()
    links = page.locator(".finished tbody a")
    expect(links).to_have_count(9)
    pair = {ranked[0]["name"], ranked[1]["name"]}
    assert all(set(text.split(" v ")) == pair for text in links.all_inner_texts())


def test_a_knockout_has_a_bracket_with_its_bye_and_its_winners(played, page):
    page.goto(f"{played.url}#/tournament/Final")
    expect(page.locator(".bracket h3")).to_have_text(["Semi-finals", "Final"])
    expect(page.locator(".tie").first).to_have_text("annbye")
    winners = [each["ties"][0]["winner"] for each in played.knockout["rounds"]]
    expect(page.locator(".tie .winner bdi")).to_have_text(winners)


def test_the_full_screen_view_plays_through_the_latest_round(played, page):
    page.goto(f"{played.url}#/show/{quote(CUP, safe='')}")
    expect(page.locator(".places li")).to_have_count(3)
    expect(page.locator(".playing")).to_have_text("Replay of round 3")
    expect(page.locator(".checker.moved").first).to_be_attached()
    seat_0 = page.locator(".player[data-seat='0'] strong")
    before = seat_0.inner_text()
    page.get_by_role("button", name="Next match").click()
    expect(seat_0).not_to_have_text(before)  # seats alternate


def test_every_view_fits_a_phone_and_has_no_barrier(played, page):
    views = {"": ".finished a", "match/last": ".viewer", "tournament/Final": ".tie"}
    for path, drawn in {**views, "show/Final": ".show .board"}.items():
        page.goto(f"{played.url}#/{path}")
        expect(page.locator(drawn).first).to_be_visible()
        expect_usable(page)


def test_a_game_drawn_at_the_limit_is_explained_in_the_standings_and_on_its_own_page(played, page):
    page.goto(f"{played.url}#/tournament/stuck")
    expect(page.locator("header", has_text="stuck")).to_contain_text("at most 5 decisions a game")
    expect(page.locator("main")).to_contain_text("drawn, as it was not over after 5 decisions")

    page.get_by_role("link", name="Matches", exact=True).last.click()
    page.get_by_label("Ending").select_option(label="limit on decisions")
    page.get_by_role("button", name="Filter").click()
    page.locator(".finished").get_by_role("link", name="random v greedy").click()
    expect(page.locator(".viewer header")).to_contain_text("at most 5 decisions a game")
    expect(page.locator(".moves .game_ended")).to_contain_text("not over after 5 decisions")
    expect(page.locator(".viewer .verdict")).to_contain_text("the limit on decisions")


def test_the_standings_show_replaced_code_an_open_end_and_no_rating_without_games(played, page):
    paper = Paper([Entrant(name="a", spec="a.py", digest="a" * 64), "b", "c"], name="Final")
    paper.play("ab", "a")
    paper.rulings.append(Ruling(replace={"bot": "a", "digest": "f" * 64}))

    def answer(route):
        is_stream = route.request.resource_type == "eventsource"
        return route.abort() if is_stream else route.fulfill(json=paper.standings)

    page.route("**/api/standings?*", answer)
    page.may_fail_to_load = True
    page.goto(f"{played.url}#/tournament/Final")

    winner, absent, loser = (page.locator(".standings tbody tr").nth(n) for n in range(3))
    expect(winner).to_contain_text("a replaced")
    expect(winner).to_contain_text("to +∞)")
    expect(loser).to_contain_text("∞ to ")
    expect(absent.locator("td").nth(-2)).to_have_text("\N{EN DASH}")
    expect(absent.locator(".interval")).to_have_count(0)
    expect(page.locator("main")).to_contain_text("The code of a was replaced midway, by ffffffff.")


def test_a_private_page_asks_for_a_token(played, page):
    page.may_fail_to_load = True
    page.goto(f"{start_view(played, '--private').url}#/tournament/Final")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("That token is not valid")
    page.get_by_label("Token").fill((played.folder / "barpoint.db.admin-token").read_text().strip())
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Final")
