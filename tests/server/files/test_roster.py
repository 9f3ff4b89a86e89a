"""Reading entrants' names from a list or a spreadsheet's file."""

import unicodedata

import pytest

from barpoint_referee.errors import InputError
from barpoint_server.files.roster import read_roster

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
def told():
    return []


@pytest.fixture
def read(tmp_path, monkeypatch, told):
    monkeypatch.chdir(tmp_path)

    def read_bytes(data, column="", teams=False):
        (tmp_path / "roster.csv").write_bytes(data)
        return read_roster("roster.csv", column, teams=teams, tell=told.append)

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
        (b"name\nZo\x81\n", "is not UTF-8, UTF-16 or Windows-1252"),
        ("name\nZo\ufffd\n".encode(), "line 2 has a damaged letter"),
        (b"First name,Surname\nAl,Li\nBo,Li\nAl,Li\n", "line 4: the name 'Al Li' is also on"),
        (b"First name,Surname\nAl,Li\nFirst name,Surname\n", "line 3: .* a second header"),
        (b"PK\3\4", "is a workbook"),
    ],
)
def test_a_doubtful_roster_gives_the_line_and_the_cause(read, data, words):
    with pytest.raises(InputError, match=words):
        read(data)


@pytest.mark.parametrize("text", ["ann\nZoë\n", "\ufeff\r\nann;\r\nZoë;\r\n;\r\n"])
def test_a_bare_list_of_names_needs_no_header(read, text):
    assert read(text.encode()) == ["ann", "Zoë"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "names", [["½"], ["★☆★", "🎲"], ["Équipe Zoë", "Иван", "José", "João", "Müller", "ann"]]
)
def test_names_that_look_like_noise_are_still_read_as_they_were_saved(read, names, encoding):
    assert read("\n".join(["name", *names, ""]).encode(encoding)) == names


CANVAS = b"""Student,ID,SIS User ID,SIS Login ID,Section,Essay (7),Final Score
,,,,,Muted,
    Points Possible,,,,,10.00,(read only)
"Li, Al",11,s1,ali,AI 101,9.00,90
"Roe, Bo",12,s2,broe,AI 101,,
"Student, Test",13,,0f3c,AI 101,,
"""
BLACKBOARD = b""""Last Name","First Name","Username","Essay [Total Pts: 10 Score] |7"
"Li","Al","ali","9.00"
"Poe_PreviewUser","Di","dpoe_previewuser",""
"Roe","Bo","broe",""
"""
MOODLE = b'"First name",Surname,"ID number","Course total (Real)"\nAl,Li,,9.00\nBo,Roe,,-\n'
CLASSROOM = b"Last Name,First Name,Essay\nDate,,1 May\nPoints,,10\nLi,Al,9\nRoe,Bo,\n"
BRIGHTSPACE = b"OrgDefinedId,Username,End-of-Line Indicator\n#11,#ali,#\n#12,#broe,#\n"


@pytest.mark.parametrize(
    ("data", "column", "names", "skipped"),
    [
        (CANVAS, "Student", ["Li, Al", "Roe, Bo"], [2, 3, 6]),
        (CANVAS, "", ["Li, Al", "Roe, Bo"], [2, 3, 6]),
        (CANVAS, "SIS Login ID", ["ali", "broe"], [2, 3, 6]),
        (CANVAS.replace(b"Points Possible", b"Puntos"), "", ["Li, Al", "Roe, Bo"], [2, 3, 6]),
        (b"Essay,ID,Student\n9,11,Al\n,13,Test Student\n", "", ["Al"], [3]),
        (BLACKBOARD, "", ["Al Li", "Bo Roe"], [3]),
        (BLACKBOARD, "username", ["ali", "broe"], [3]),
        (MOODLE, "", ["Al Li", "Bo Roe"], []),
        (CLASSROOM, "", ["Al Li", "Bo Roe"], [2, 3]),
        (BRIGHTSPACE, "Username", ["ali", "broe"], []),
        (b"Cup\nname,mail\nMean,\nTest Student,\n#1,\n", "", ["Mean", "Test Student", "#1"], [1]),
    ],
    ids=range(11),
)
def test_a_gradebook_gives_its_students_and_says_what_it_skipped(
    read, told, data, column, names, skipped
):
    assert read(data, column) == names
    assert [line.partition(":")[0] for line in told] == [
        f"Skipped roster.csv, line {number}" for number in skipped
    ]


def members(heading):
    return f"name,{heading}\nAl,Owls\nBo,Larks\nCy,owls \nDi,\n".encode()


@pytest.mark.parametrize(
    ("heading", "column", "teams"),
    [
        ("group_name", "group_name", False),
        ("Project Team", "project team", False),
        ("Table", "Table", True),
        ("Group", "", True),
    ],
)
def test_the_members_of_a_team_share_one_name(read, told, heading, column, teams):
    assert read(members(heading), column, teams) == ["Owls", "Larks"]
    assert told == [
        "Skipped roster.csv, line 5: 'Di' is in no team.",
        f"3 rows name 2 teams under '{heading}': each team gets one token.",
    ]


@pytest.mark.parametrize("heading", ["Table", "Team captain", "Group member"])
def test_under_any_other_heading_a_repeated_name_is_refused(read, heading):
    with pytest.raises(InputError, match=r"line 4: the name 'owls' is also on line 2: .* --teams"):
        read(members(heading), heading)


def test_teams_get_a_token_each_which_any_spelling_of_the_name_revokes(shell):
    (shell.folder / "roster.csv").write_bytes(members("Table"))

    added = shell.run("bots", "add", "--from", "roster.csv", "--column", "Table", "--teams")

    assert (added.stdout.count("bp_"), added.stderr.count("each team gets one token")) == (2, 1)
    assert shell.json("bots", "revoke", "OWLS ") == {"revoked": ["Owls"]}
    assert [bot["revoked"] for bot in shell.json("bots", "list")["bots"]] == [False, True]


@pytest.mark.parametrize("header", ["", "name\n"])
def test_in_a_plain_list_a_gradebooks_words_are_names(read, header):
    names = ["owls", "Student", "Max Points"]
    assert read((header + "\n".join(names)).encode()) == names


@pytest.mark.parametrize("heading", ["Group", "Login", "Username"])
def test_a_heading_is_not_taken_for_a_name(read, heading):
    assert read(f"{heading}\nowls\nhawks".encode()) == ["owls", "hawks"]


def test_a_word_for_no_team_is_no_team(read, told):
    assert read(b"student,team\nann,owls\nbob,#N/A\ncy,No group") == ["owls"]
    assert [line.endswith("is in no team.") for line in told] == [True, True]
