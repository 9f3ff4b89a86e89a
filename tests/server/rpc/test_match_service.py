import pytest

from tests.support.host import AWKWARD, hosting, new_name, refused


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("matches")) as made:
        yield made


def until(kind, events):
    """The events up to and including the first of a kind."""
    seen = []
    while not (seen and seen[-1].HasField(kind)):
        seen.append(next(events))
    return seen


def news(frames, count):
    """The next starts and ends, and the cursor after them."""
    seen = []
    while len(seen) < count:
        frame = next(frames)
        seen += [(event.match_id, event.WhichOneof("kind")) for event in frame.events]
    return seen, frame.cursor


def test_pages_run_newest_first_and_new_matches_do_not_shift_them(host):
    ann, bob = new_name(), new_name()
    made = [host.create(bots).match_id for bots in [[ann, bob], [bob, ann]] * 3]
    pages, token = [], ""
    for _ in range(3):
        page = host.page(bot=ann, page_size=2, page_token=token)
        pages.append([match.match_id for match in page.matches])
        token = page.next_page_token
        host.create([ann, bob])
    assert pages == [made[:3:-1], made[3:1:-1], made[1::-1]]
    assert token == ""


def test_a_page_holds_50_unless_told_otherwise(host):
    bots = [new_name(), new_name()]
    for _ in range(51):
        host.create(bots)
    assert len(host.ids(bot=bots[0])) == 50
    assert len(host.ids(bot=bots[0], page_size=2**32 - 1)) == 51


def test_filters_combine(host):
    ann = new_name()
    hopping, rolling, aborted = (
        host.create([ann, new_name()], variant=variant).match_id
        for variant in ("grasshopper", "acey-deucey", "acey-deucey")
    )
    host.abort(aborted)
    assert host.ids(bot=ann, variant="acey-deucey") == [aborted, rolling]
    assert host.ids(bot=ann, unfinished=True) == [rolling, hopping]
    assert host.ids(bot=ann, variant="acey-deucey", unfinished=True) == [rolling]
    assert host.ids(bot=ann, tournament="cup") == []
    assert host.ids(bot="%") == []


def test_a_match_in_brief_is_its_first_and_last_events(host):
    match_id = host.create().match_id
    assert not host.get(match_id).HasField("ended")
    host.abort(match_id)
    brief, (first, *_, last) = host.get(match_id), host.watch(match_id)
    assert (brief.started, brief.started_at) == (first.match_started, first.at)
    assert (brief.ended, brief.ended_at) == (last.match_ended, last.at)


def test_a_watch_follows_a_live_match_and_resumes_from_any_seq(host, connect):
    bot = connect(host.address, new_name(), events=True)
    match_id = host.create([bot.welcome.name, "random"], seed="watched").match_id
    events = host.watch(match_id)
    seen = until("game_started", events)
    bot.play_out()
    seen += events
    assert [event.seq for event in seen] == list(range(1, len(seen) + 1))
    assert seen == bot.events
    for after in (0, 1, len(seen) // 2, len(seen) - 1, len(seen), 2**32 - 1):
        assert list(host.watch(match_id, after)) == seen[after:]


def test_comments_are_withheld_until_the_end_and_then_come_back_unchanged(host, connect):
    match_id, first, _ = host.begin(connect)
    first.answer(first.next_prompt(), comment=AWKWARD)
    assert until("acted", host.watch(match_id))[-1].acted.comment == ""
    host.abort(match_id)
    assert until("acted", host.watch(match_id))[-1].acted.comment == AWKWARD


def test_an_awkward_name_comes_back_unchanged(host, connect):
    match_id, *_ = host.begin(connect, [AWKWARD, new_name()])
    assert host.ids(bot=AWKWARD) == [match_id]
    assert host.get(match_id).started.bots[0] == AWKWARD
    assert host.abort(match_id, AWKWARD).ended.detail == AWKWARD
    assert AWKWARD in [line.get("bot") for line in host.log()]


def test_a_watch_of_all_matches_resumes_from_its_cursor(host):
    old = host.create().match_id
    frames = host.watch_all(from_now=True)
    assert not next(frames).events
    new = host.create().match_id
    host.abort(old)
    seen, cursor = news(frames, 2)
    assert seen == [(new, "match_started"), (old, "match_ended")]
    frames.cancel()
    host.abort(new)
    frames = host.watch_all(cursor=cursor, from_now=True)
    assert news(frames, 1)[0] == [(new, "match_ended")]


def test_a_watch_with_no_cursor_gives_every_start_and_end_once(host):
    host.abort(host.create().match_id)
    matches = host.page(page_size=1000).matches[::-1]
    starts = [(match.match_id, "match_started") for match in matches]
    ends = [(match.match_id, "match_ended") for match in matches if match.HasField("ended")]
    seen, _ = news(host.watch_all(), len(starts) + len(ends))
    assert sorted(seen) == sorted(starts + ends)
    assert [item for item in seen if item in starts] == starts


@pytest.mark.parametrize("text", ["next", "-1", "1.5", "²", "9" * 5000], ids=lambda t: t[:4])
def test_a_made_up_page_token_or_cursor_is_refused(host, text):
    with refused("INVALID_ARGUMENT", "not a page token"):
        host.page(page_token=text)
    with refused("INVALID_ARGUMENT", "not a cursor"):
        next(host.watch_all(cursor=text))


def test_a_cursor_from_a_longer_database_is_refused(host):
    with refused("INVALID_ARGUMENT", "not a cursor"):
        next(host.watch_all(cursor="1000000"))


@pytest.mark.parametrize(
    ("match_id", "code", "words"),
    [
        ("", "NOT_FOUND", "there is no match"),
        (AWKWARD, "NOT_FOUND", "there is no match"),
        ("a\0", "INVALID_ARGUMENT", "NUL"),
        ("a" * 1000, "INVALID_ARGUMENT", "over 256 bytes"),
        ("a" * 100_000, "INVALID_ARGUMENT", "may have 8,192 bytes"),
    ],
    ids=["empty", "awkward", "NUL", "long", "huge"],
)
def test_a_bad_id_is_refused(host, match_id, code, words):
    with refused(code, words):
        host.get(match_id)
    with refused(code, words):
        next(host.watch(match_id))
