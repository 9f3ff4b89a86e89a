"""What the page is told, from logs and rulings that are written down."""

import io
import zipfile

import pytest

from barpoint.v1.tournament_pb2 import Ruling
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_server.files.starter_bots import LANGUAGES, pack_starter, write_starter
from barpoint_server.store import standings_cache
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.web.documents import whole_match
from barpoint_server.web.markdown import nodes_of
from tests.referee.match.driver import Table
from tests.referee.tournament.paper import plan_of
from tests.support.contest import HEAD, StoredContest
from tests.support.scribe import Scribe, claim_tournament
from tests.support.visitor import Visitor, showing


@pytest.fixture
def visitor(database):
    with showing(database) as url:
        yield Visitor(url)


def test_a_contest_is_shown_from_its_database_with_totals_and_rulings(database, visitor, tmp_path):
    (tmp_path / "a.md").write_text("*Hi*")
    contest = StoredContest(database, tmp_path, f'{HEAD}about = "a.md"', ("Zoë Owls", "foxes"))
    contest.hand_in("Zoë Owls", "# a"), contest.hand_in("foxes", "# b")
    won = [("Zoë Owls", "foxes"), ("Zoë Owls", "random")] * 13
    *_, lost, other = contest.record(*won, ("foxes", "Zoë Owls"), ("foxes", "random"))

    page = visitor.get("matches", bot="zoë owls ")
    assert (page["bot"], page["total"], len(page["matches"])) == ("Zoë Owls", 27, 25)
    assert page["results"] == {"won": 26, "lost": 1, "drawn": 0}
    losses = visitor.get("matches", bot="Zoë Owls", result="lost", ending="resigned")
    assert ([match["match_id"] for match in losses["matches"]], losses["total"]) == ([lost], 1)
    assert (
        visitor.get("matches", bot="zoë owls", opponent="FOXES", ending="finished")["total"] == 14
    )
    assert [visitor.get("matches", bot=bot)["total"] for bot in (" ", "bats")] == [28, 0]
    assert "name the bot" in visitor.get("matches", 400, result="won")
    assert "won" in visitor.get("matches", 400, bot="foxes", result="wins")

    contest.rule(discard={"match_ids": [lost]}, reason="an illness")
    contest.rule(withdraw={"bot": "foxes", "void_results": True}, reason="an illness")
    listed = {m["match_id"]: m["rulings"] for m in visitor.get("matches")["matches"]}
    assert [[each["number"] for each in listed[key]] for key in (lost, other)] == [[1, 2], [2]]
    assert [] in listed.values()
    front = visitor.get("contest")
    assert [each["match_ids"] for each in front["rulings"]] == [[lost], []]
    assert front["about_nodes"] == nodes_of("*Hi*")
    assert "illness" not in str([listed, front, visitor.get("team", name="foxes")])


def test_a_tournaments_rulings_and_matches_lead_to_each_other(
    database, writer, visitor, monkeypatch
):
    monkeypatch.setattr(standings_cache, "_SLOW_SECONDS", -1)
    plan = plan_of(["ann", "bob"], matches=2, clock="none")
    (tournaments := Tournaments(database)).add(plan)
    owner = claim_tournament(database, writer)
    tournaments.add_rounds("cup", next_rounds(tournaments.ledger("cup")), 0, owner)

    def begin(match_id, **place):
        ledger = tournaments.ledger("cup")
        fixture = next(iter(ledger.due(ledger.ties[0])))
        place |= {"tournament": "cup", "round": fixture.round, "slot": fixture.slot}
        writer.commit([(scribe := Scribe(match_id, fixture.bots, **place)).start()])
        return scribe

    for match_id in ("aaa", "bbb"):
        writer.commit([begin(match_id).resign()])
    tournaments.add_ruling("cup", Ruling(award={"match_id": "bbb", "winner": "ann"}, reason="why"))
    tournaments.add_ruling("cup", Ruling(rematch={"match_ids": ["aaa"]}))
    assert visitor.get("matches/aaa")["rematch"] is None
    begin("ccc", rematch_of="aaa")

    first, second, third = (visitor.get(f"matches/{name * 3}") for name in "abc")
    assert (first["rulings"][0]["text"], first["rematch"]) == ("set aside for a rematch", "ccc")
    assert [(r["number"], r["text"], r["reason"]) for r in second["rulings"]] == [
        (1, "awarded to ann", "why")
    ]
    assert (second["rematch"], third["rulings"]) == (None, [])
    rulings = visitor.get("standings", tournament="cup")["rulings"]
    assert [each["match_ids"] for each in rulings] == [["bbb"], ["aaa"]]
    progress = visitor.get("progress", tournament="cup")
    assert (progress["refereed"], progress["absent"]) == (True, ["ann", "bob"])
    assert [(each["match_id"], each["round"]) for each in progress["running"]] == [("ccc", 1)]

    tournaments.add_ruling("cup", Ruling(withdraw={"bot": "bob", "void_results": True}))
    assert len(visitor.get("standings", tournament="cup")["rulings"]) == 3  # although they are slow
    listed = visitor.get("matches", tournament="cup")["matches"]
    assert {match["rulings"][-1]["text"] for match in listed} == {"void, as bob was withdrawn"}


def unanswered(table):
    table.commit()
    match = whole_match(table.log)
    assert match["check"]["ok"], match["check"]
    return match["unanswered"]


def test_the_decision_that_lost_on_time_is_shown():
    table = Table(clock="bank=5s")
    table.answer(after=6)
    seat = table.seat
    table.tick(after=6000)
    for event in table.log[-2:]:
        event.at.seconds += 6
    assert unanswered(table) == {"seq": len(table.log) - 1, "seat": seat, "thinking_ms": 6000}


@pytest.mark.parametrize("in_turn", [True, False])
def test_a_bot_is_not_blamed_for_silence_when_its_opponent_crashes(in_turn):
    table = Table()
    seat = table.seat
    table.match.crash(seat if in_turn else 1 - seat, "it fell over")
    assert (unanswered(table) or {}).get("seat") == (seat if in_turn else None)


def test_nothing_is_unanswered_in_a_match_that_never_began():
    table = Table(present=())
    table.match.abort("no use")
    assert unanswered(table) is None


def elements(nodes):
    for node in nodes:
        if isinstance(node, dict):
            yield node["tag"], node["attributes"]
            yield from elements(node["children"])


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "a <img src=x onerror=a()>",
        "[a](javascript:alert(1))",
        "[a](JaVaScRiPt&colon;alert(1))",
        "<javascript:alert(1)>",
        "[a](data:text/html,b)",
        "[a](data:image/png;base64,AAAA)",
    ],
)
def test_markup_and_scripts_in_the_hosts_words_stay_text(text):
    assert list(elements(nodes_of(text))) == [("p", {})]


def test_the_hosts_words_keep_their_form_and_load_nothing():
    text = "# A\n\n3. `b`\n4. ![c](https://example.org/c.png 'd')\n\n```sh\n<e>\n```\n"
    assert list(elements(nodes := nodes_of(text))) == [
        *(("h3", {}), ("ol", {"start": 3}), ("li", {}), ("code", {}), ("li", {})),
        *(("a", {"href": "https://example.org/c.png"}), ("pre", {})),
    ]
    assert "!" not in str(nodes)
    assert nodes[-1]["children"] == ["<e>\n"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_starters_zip_has_what_new_writes(language, tmp_path):
    names = write_starter(language, tmp_path / "bot")
    with zipfile.ZipFile(io.BytesIO(pack_starter(language, "bot"))) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    assert packed == {f"bot/{name}": (tmp_path / "bot" / name).read_bytes() for name in names}
