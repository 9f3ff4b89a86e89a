import unicodedata

import pytest

from barpoint_referee.errors import InputError
from barpoint_server.formats.roster import read_roster

NAMES = ["Équipe Zoë", "Smith, Jones", "007"]
PLAIN = 'email,name\na@example.org,Équipe Zoë\nb@example.org,"Smith, Jones"\nc@example.org,007\n'
SEMICOLONS = "email;name\na;Équipe Zoë\nb;Smith, Jones\nc;007\n"

SAVED = {
    "plain": PLAIN.encode(),
    "bom": PLAIN.encode("utf-8-sig"),
    "crlf": PLAIN.replace("\n", "\r\n").encode(),
    "cr": PLAIN.replace("\n", "\r").encode(),
    "cp1252": PLAIN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", PLAIN).encode(),
    "semicolons": SEMICOLONS.encode(),
    "tabs in utf-16": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "title and empty rows": f"Winter Cup, 2026;\n;\n\n{SEMICOLONS};\n\n".encode(),
    "another heading": PLAIN.replace("name", " TEAM_Name ").encode(),
    "one column": 'Bot\n Équipe Zoë \n\n"Smith, Jones"\n007'.encode(),
}


@pytest.fixture
def read(tmp_path):
    def read_bytes(data, column=""):
        (tmp_path / "roster.csv").write_bytes(data)
        return read_roster(str(tmp_path / "roster.csv"), column)

    return read_bytes


@pytest.mark.parametrize("form", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(read, form):
    assert read(SAVED[form]) == NAMES


def test_the_host_can_name_the_column(read):
    assert read(b"Name,Team\nAnn,Owls\n", "team") == ["Owls"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "line 1: no column is headed name"),
        (b"Winter Cup\n\nann\nbob\n", "line 1: no column is headed name"),
        (b"Cup\nname\n", "line 2: there are no names"),
        (b"Name,Team\nAnn,Owls\n", "line 1: the names could be under 'Name' or 'Team'"),
        (b"name\nann\n\nANN\n", "line 4: the name 'ANN' is also on line 2"),
        (b'name,note\nann,"a\nb"\n,late\n', "line 4: there is no name"),
        (b"name\nSmith, Jones\n", "line 2: it has more cells"),
        (b"name,email\nann,a\nPrinted on Monday\n", "line 3: 'Printed on Monday' is alone"),
        (b"Teams\nname\nann\n", "line 2: 'name' looks like a second header"),
        (b'name\n"ann\nbob\n', "line 2: .* line break"),
        (b"name,size\nann,2\nTotal,2\n", "line 3: .* a row of totals"),
        (b"name\nGreedy\n", "line 2: 'Greedy' is the name of a built-in bot"),
        (b"name\n" + b"x" * 41, "line 2: .* over 40 characters"),
        (b"name\nZo\x81\n", "line 2 has a damaged letter"),
        (b"PK\3\4", "is a workbook"),
    ],
)
def test_a_doubtful_roster_gives_the_line_and_the_cause(read, data, words):
    with pytest.raises(InputError, match=words):
        read(data)


@pytest.mark.parametrize("text", ["ann\nZoë\n", "\ufeff\r\nann;\r\nZoë;\r\n;\r\n"])
def test_a_bare_list_of_names_needs_no_header(read, text):
    assert read(text.encode()) == ["ann", "Zoë"]
