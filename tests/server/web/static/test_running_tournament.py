"""A tournament as it is played and ruled on, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.web.static.steps import (
    button,
    expect_usable,
    link,
    review,
    rule,
    soon,
    start_page,
)
from tests.support.browser import sign_in
from tests.support.cup import add_bots, first_to_act_resigns, write_cup
from tests.support.host import hosting

FIRST = "cmd:while read -r line; do echo 0; done"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Not the one that other modules share, since its bots have tokens."""
    with hosting(tmp_path_factory.mktemp("tournaments")) as made:
        start_page(made.process.url)
        yield made


def begin(host, bots, **keys):
    write_cup(host.shell, bots, no_show="never", **keys)
    host.shell.start("tournament", "run", "cup.toml", "--server", host.address)


def signed_in(visit, host, address):
    tab = visit()
    sign_in(tab, host.process.url, host.token)
    tab.goto(f"{host.process.url}#/{address}")
    return tab


def test_a_swiss_shows_its_rounds_and_rulings_and_the_projector_follows_it(host, connect, visit):
    names = ["di", "ed", "flo"]
    tokens = add_bots(host.shell, *names)
    projector, tab = visit(), signed_in(visit, host, "tournament/Cup")
    projector.goto(f"{host.process.url}#/show/Cup")
    expect(projector.locator("main")).to_contain_text("The tournament has not begun")
    begin(host, dict.fromkeys(names, "remote"), format="swiss", rounds=2)

    def pair(number):
        soon(tab.get_by_role("combobox", name="Round"), f"Round {number} of 2 (now)")
        expect(tab.locator(".pairings .figure:not(th)")).to_have_text([str(number)] * 2)
        return tab.locator(".pairings td:not(:last-child) bdi").all_inner_texts()

    first, second, bye = pair(1)
    expect(tab.locator(".pairings tr").last).to_have_text(f"1{bye}bye")
    bots = {name: connect(host.address, name, token=tokens[name]) for name in (first, bye)}
    soon(tab.locator(".awaited"), f"Waiting for {second} to connect.")
    expect(tab.locator("main")).to_contain_text("Ties are broken by the sum of its opponents'")
    expect_usable(tab)
    bots[second] = connect(host.address, second, token=tokens[second])
    soon(projector.locator(".playing"), "Live of round 1")
    link(tab.locator(".standings"), first).click()
    soon(tab.locator(".pairings"), "playing now")
    expect(tab.locator(".finished")).to_contain_text("being played")
    tab.go_back()

    match_id, loser = first_to_act_resigns(bots[first], bots[second])
    soon(projector.locator(".playing"), "Live of round 2")
    *later, _ = pair(2)
    first_to_act_resigns(*(bots[name] for name in later))
    soon(projector.locator(".winners"), "Winner")

    tab.goto(f"{host.process.url}#/match/{match_id}")
    tab.get_by_text("Rule on this match").click()
    rule(tab, "Award it", {"winner": loser}, "a power cut")
    expect(tab.locator("p.ruled")).to_contain_text(f"awarded to {loser}. a power cut")
    expect(tab.locator(".verdict")).to_contain_text("As played:")
    link(tab, "See the ruling").click()
    link(tab.locator(".rulings [aria-current=true]"), match_id).click()
    tab.get_by_text("Rule on this match").click()
    rule(tab, "Play it again")
    soon(projector.locator(".playing"), "Live of round 1")
    again, _ = first_to_act_resigns(bots[first], bots[second])
    soon(projector.locator(".winners"), "Winner")
    soon(projector.locator(".playing"), "Replay of round 2")

    tab.reload()
    link(tab, "See the rematch").click()
    expect(tab).to_have_url(re.compile(again))
    expect(link(tab.locator("header"), match_id)).to_be_visible()
    tab.goto(f"{host.process.url}#/?tournament=Cup&round=1")
    badges = ["a rematch", "Ruled: set aside for a rematch"]
    expect(tab.locator(".finished .badge")).to_have_text(badges)


def test_every_ruling_on_a_tournament_is_taken_as_its_form_sends_it(host, visit):
    add_bots(host.shell, "cy")
    bots = {"ann": FIRST, "bob": FIRST, "cy": "remote"}
    begin(host, bots, name="League", matches=3, max_decisions=4)
    tab = signed_in(visit, host, "tournament/League")
    soon(tab.locator("header"), "3 of 9 matches played")
    one, other, _ = host.ids(tournament="League", bot="ann")
    kinds = {
        "Pause": ({}, "paused"),
        "Change the terms": ({"clock": "move=7s"}, "clock set to move=7s"),
        "Award a match": ({"match": one, "winner": "bob"}, "bob"),
        "Play a match again": ({"match": other}, other),
        "Play a bot's matches again": ({"bot": "ann"}, "ann"),
        "Let a started bot change its code": ({"bot": "ann"}, "ann"),
        "Have a started bot forfeit": ({"bot": "bob"}, "bob forfeits"),
        "Withdraw a bot": ({"bot": "cy", "void": True}, "void"),
        "Resume": ({}, "resumed"),
    }
    assert set(tab.get_by_role("combobox", name="Ruling").inner_text().split("\n")) == set(kinds)
    for kind, (fields, _) in kinds.items():
        rule(tab, kind, fields, f"for {kind}")
    for kind, (_, words) in kinds.items():
        expect(tab.locator(".rulings tr", has_text=f"for {kind}")).to_contain_text(words)
    expect(tab.locator(".standings tr", has_text="cy")).to_contain_text("withdrawn")


def test_a_match_is_aborted_from_its_page(host, visit):
    match = host.create(list(add_bots(host.shell, "ida", "jo")))
    tab = signed_in(visit, host, f"match/{match.match_id}")
    tab.get_by_text("Rule on this match").click()
    rule(tab, "Abort it", reason="a fire drill")
    soon(tab.locator(".verdict"), "a fire drill")


def test_a_match_that_ends_during_the_confirmation_gets_no_other_ruling(host, connect, visit):
    tokens = add_bots(host.shell, "gus", "hal")
    bots = [connect(host.address, name, token=token) for name, token in tokens.items()]
    begin(host, dict.fromkeys(tokens, "remote"), name="Duel")
    match_id = bots[0].wait_for(lambda: bots[0].events)[0].match_id
    tab = signed_in(visit, host, f"match/{match_id}")
    tab.get_by_text("Rule on this match").click()
    dialog = review(tab, "Abort it")
    first_to_act_resigns(*bots)
    expect(tab.locator("option", has_text="Award it")).to_be_attached()
    expect(dialog.locator("h2")).to_have_text("Abort it")
    with tab.expect_response("**/api/call/*") as made:
        button(dialog, "Make the ruling").click()
    assert made.value.url.endswith("AbortMatch")


def test_a_gauntlet_that_has_grown_shows_its_book_its_odds_and_what_was_added(host, page):
    host.shell.write("book.txt", "13 6:2 | 8 5:2")
    keys = {"name": "Grown", "format": "gauntlet", "openings": "book.txt", "trusted": True}
    keys |= {"same_dice": True, "clock_for": "two=move=70s"}
    for matches, names in ((1, ("one", "two")), (3, ("one", "two", "three"))):
        write_cup(host.shell, dict.fromkeys(names, "random"), matches=matches, **keys)
        host.shell.run("tournament", "run", "cup.toml", "--server", host.address)

    page.goto(f"{host.process.url}#/tournament/Grown")
    for words in (
        *("a book of 1 position", "the same dice for all", "two has its own clock, move=70s."),
        *("three entered late, in round 2.", "It was extended, from 1 match a tie to 3."),
    ):
        expect(page.locator("main")).to_contain_text(words)
    page.goto(f"{host.process.url}#/show/Grown")
    expect(page.locator("main")).to_contain_text("three")
    page.goto(f"{host.process.url}#/match/last/4")
    expect(page.locator(".viewer header")).to_contain_text("from a book's position")
    expect(page.locator(".verdict")).to_contain_text("all check")
    label = re.compile(r"Board: (13 6:2 \| 8 5:2|8 5:2 \| 13 6:2)")
    expect(page.get_by_label(label)).to_be_visible()
