"""Function bots and class bots, through `run` and a real referee."""

import socket

import pytest

from barpoint.v1.game_pb2 import ENDING_CRASHED, ENDING_ILLEGAL, ENDING_NORMAL, ENDING_RESIGNED
from barpoint_client import InputError, RefereeError, State, connection, run
from barpoint_referee import limits
from barpoint_referee.rules.variants import VARIANTS


def resign(prompt):
    return "resign"


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_function_plays_by_index_or_text_and_state_agrees_with_each_prompt(play, variant):
    prompts = []

    def choose(prompt):
        prompts.append(prompt)
        return prompt.actions[0] if len(prompts) % 2 else 0

    (match,) = play(choose, seek=variant)
    assert match.ended.ending == ENDING_NORMAL
    for prompt in prompts:
        assert State.from_prompt(prompt).actions == list(prompt.actions)
        assert len(prompt.outcomes) == len(prompt.actions)


def test_a_class_has_one_instance_a_match_and_hears_each_event_once(play, referee):
    heard = []

    class Listener:
        def __init__(self):
            self.events = []
            heard.append(self.events)

        def on_event(self, event):
            self.events.append(event)

        def choose(self, prompt):
            return 0 if prompt.seq < 12 else "resign"

    matches = play(Listener, matches=3, capacity=2)
    assert len(heard) == 3
    assert {events[0].match_id: events for events in heard} == {
        match.match_id: referee.events(match.match_id) for match in matches
    }


@pytest.mark.parametrize(
    ("comment", "logged"),
    [("hopeless", "hopeless"), ("é" * 5000, "é" * 512)],
    ids=["short", "long"],
)
def test_a_comment_is_logged_and_cut_to_the_limit(play, referee, comment, logged):
    (match,) = play(lambda prompt: ("resign", comment))
    acted = [event.acted for event in referee.events(match.match_id)]
    assert [act.comment for act in acted if act.action == "resign"] == [logged]


@pytest.mark.parametrize("value", [None, True, -1, 1.0, 2**32, [0], (0, 1), b"0"], ids=repr)
def test_a_value_that_is_no_choice_is_a_crash_that_names_it(play, value):
    (match,) = play(lambda prompt: value)
    assert match.ended.ending == ENDING_CRASHED
    assert f"choose returned {value!r}" in match.ended.detail


@pytest.mark.parametrize(
    "value", [9999, "nonsense", "", "x" * 2 * limits.FRAME_BYTES], ids=lambda v: repr(v)[:10]
)
def test_an_illegal_choice_is_asked_again_and_each_rejection_is_shown(play, caplog, value):
    (match,) = play(lambda prompt: value)
    assert match.ended.ending == ENDING_ILLEGAL
    assert caplog.text.count("rejected: ") >= 2  # the third may follow the match's end


@pytest.mark.parametrize("place", ["__init__", "on_event", "choose"])
def test_an_exception_costs_one_match(play, caplog, place):
    faults = [place]

    def stumble(here):
        if here in faults:
            raise KeyError(faults.pop())

    class Clumsy:
        def __init__(self):
            stumble("__init__")

        def on_event(self, event):
            stumble("on_event")

        def choose(self, prompt):
            stumble("choose")
            return "resign"

    first, second = play(Clumsy, matches=2)
    assert (first.ended.ending, second.ended.ending) == (ENDING_CRASHED, ENDING_RESIGNED)
    assert f"KeyError: '{place}'" in first.ended.detail
    assert "Traceback" in caplog.text


@pytest.mark.parametrize(("detail", "listed"), [("actions", True), ("none", False)])
def test_detail_chooses_what_a_prompt_lists(play, detail, listed):
    prompts = []
    play(lambda prompt: prompts.append(prompt) or "resign", detail=detail)
    assert [(bool(p.actions), bool(p.outcomes)) for p in prompts] == [(listed, False)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bot": 3}, "a bot is a function"),
        ({"bot": dict}, "a bot is a function"),
        ({"server": "no port"}, "cannot read the address"),
        ({"seek": "chess"}, "unknown variant 'chess'"),
        ({"seek": None}, "go with seek"),
        ({"matches": 0}, "the number of matches must be from 1"),
        ({"capacity": 1025}, "the capacity must be from 1 to 1024"),
        ({"detail": ["all"]}, "unknown detail"),
        ({"variants": 5}, "a list of names"),
        ({"variants": ["acey-deucey"]}, "did not list grasshopper"),
        ({"version": "v" * 300}, "the version is over 256 bytes"),
        ({"name": "n" * 41}, "over 40 characters"),
        ({"against": "\udcff"}, "cannot be stored"),
        ({"against": "picky"}, "cannot play itself"),
        ({"token": "two\nlines"}, "copy it again"),
        ({"ca": "missing.pem"}, "cannot read the certificate"),
        ({"ca": __file__}, "not a certificate"),
    ],
)
def test_a_bad_argument_is_named(referee, options, message):
    good = {"bot": resign, "name": "picky", "seek": "grasshopper", "against": "random"}
    with pytest.raises(InputError, match=message):
        run(**good | {"server": referee.address} | options)


@pytest.mark.parametrize("options", [{"name": "greedy"}, {"token": "made-up"}], ids=str)
def test_a_refusal_gives_the_referees_reason(referee, options):
    with pytest.raises(RefereeError, match=r"UNAUTHENTICATED.*(is taken|not valid)"):
        run(resign, server=referee.address, **options)


def test_a_referee_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_CONNECTION_SECONDS", 0.05)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(RefereeError, match=f"cannot reach a referee at {address}"):
            run(resign, name="early", server=address)
