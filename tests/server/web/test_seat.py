"""A person against a built-in bot, through the page's routes."""

import pytest

from barpoint_referee.rules.variants import VARIANTS
from tests.support.effort import EFFORT
from tests.support.visitor import Visitor


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_match_is_played_checker_by_checker_and_verifies(host, variant):
    """With more effort, to the end of its game."""
    guest = Visitor(host.url)
    match_id = guest.sit("RANDOM", variant)
    moved = guest.play(4 * EFFORT**2)
    match = guest.get(f"matches/{match_id}")
    events = [entry["event"] for entry in match["entries"]]
    own = [e["acted"] for e in events if "acted" in e and e["acted"]["seat"] == 0]
    positions = [acted["position"] for acted in own if "/" in acted["action"]]
    assert positions == [built["position"] for built in moved] != []
    assert (match["check"]["ok"], events[0]["match_started"]["guest"]) == (True, True)
    assert match["clock"].endswith(" v move=10s")
    assert guest.get("seat") == {"match_id": None, "decision": None}


def test_a_seat_is_its_guests_alone_and_outlasts_every_slip(host):
    guest, other = Visitor(host.url), Visitor(host.url)
    guest.sit("random")
    first = guest.decision()
    assert "playing a match already" in guest.post("seat/take", {"opponent": "random"}, 409)
    assert other.get("seat")["match_id"] is None
    other.post("seat/answer", {"match_id": first["match_id"], "seq": first["seq"]}, 404)
    assert "no move 99" in guest.get("seat", 400, seq=first["seq"], picks="99")
    guest.get("seat", 400, seq=first["seq"], picks="x")
    assert guest.get("seat", seq=first["seq"] - 1, picks="99")["decision"]["picks"] == []

    guest.answer(first, index=999)
    again = guest.decision()
    assert again["choices"] == first["choices"]
    guest.answer(again, index=0, comment="x" * 100_000)
    following = guest.decision()
    guest.answer(again, action="resign")  # as from a second tab
    assert guest.decision()["seq"] == following["seq"] > again["seq"]
    guest.play(0)
