"""Reading a book of openings."""

import pytest

from barpoint_referee.errors import InputError
from barpoint_referee.rules.variants import make_variant
from barpoint_server.files.book import LARGEST_BYTES, read_book

CLEAN = "in:12 A1 B1 | in:9 A4 C2:2 scored\nin:13 A2 | in:14\n"
START = "24:2 13:5 8:3 6:5"
AFTER_3_1 = f"{START} | 24:2 13:5 8:2 6:4 5:2"


@pytest.fixture
def read(tmp_path):
    def read(content, variant="grasshopper", **rules):
        read.notes = []
        path = tmp_path / "book.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_book(str(path), make_variant(variant, rules), read.notes.append)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper(),
        CLEAN.lower().replace(" ", "\t").rstrip(),
        "\n \n" + CLEAN.replace("\n", "\n\n"),
        f"# Zoë's book | of 2\n; old\n// older\n{CLEAN}".encode("cp1252"),
        CLEAN.replace("\n", " # a wall\n", 1).replace("14\n", "14 ; quiet\n"),
        "".join(f"\ufeff{line}\n" for line in CLEAN.splitlines()),
    ],
)
def test_a_book_as_people_save_it_reads_like_a_clean_one(read, content):
    assert read(content) == CLEAN.splitlines()


@pytest.mark.parametrize(
    ("text", "has_more"),
    [
        (AFTER_3_1.replace(":2 ", ":2, "), False),
        ("sGfwATDgc/ABMA", False),
        ("sGfwATDgc/ABMA:cAkAAAAAAAAE", False),
        ("GNU Backgammon  Position ID: sGfwATDgc/ABMA\n   Match ID   : cIkFAAAAAAAE", True),
        ("xgid=-b----E-C---eE---b-db---B-:0:0:1:00:0:0:0:0:10", False),
        ("XGID=-b----E-C---eE---b-db---B-:1:1:1:00:0:0:0:0:10", True),
        ("XGID=-b----E-C---eE---b-db---B-:0:0:1:D:0:0:0:0:10", True),
        ("XGID=-b----E-C---eE---b-db---B-:0:0:1:00:2:0:0:7:10", True),
    ],
)
def test_backgammon_takes_the_checkers_of_any_id_and_says_what_it_leaves(read, text, has_more):
    assert read(f"{text}\n{text}", "backgammon", cube="off") == [AFTER_3_1] * 2
    assert ["of 2 positions are left out" in note for note in read.notes] == [True] * has_more


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# mine\n\nA1 | A2\nA1:2 | A2", "line 4: A1 has a wall"),
        ("A1 | A2\r\nD1 D2 D3 | D4 D5 D6", "line 2: the game is over in that position"),
        ("A1 A2", "line 1: cannot read the position"),
        ("24:2 | 24:2", "line 1: unknown place '24'"),
        ("# nothing yet\n", "has 0 positions"),
        ("A1 | A2\n" * 10_001, "has 10,001 positions, and a book has from 1 to 10,000"),
        (b"#" * (LARGEST_BYTES + 1), "is over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_refused_with_its_line(read, content, cause):
    with pytest.raises(InputError, match=f"book.txt,? {cause}"):
        read(content)


def test_an_id_that_begins_with_slashes_is_no_comment(read):
    assert read("//AAAAB3BwAAAA:MAEAAAAAAAAE // a race", "backgammon") == ["6:3 5:3 4:3 | 5:4 1:8"]


def test_a_position_must_fit_the_rule_options(read):
    with pytest.raises(InputError, match="line 1: a side has 14 checkers, and the most is 4"):
        read(CLEAN, checkers="4")
