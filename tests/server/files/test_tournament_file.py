"""Reading a tournament's TOML file, and what is said of a bad one."""

import unicodedata

import pytest

from barpoint_referee.errors import InputError
from barpoint_referee.tournament.sandbox_limits import SandboxLimits
from barpoint_server.files.hand_ins import read_hand_ins
from barpoint_server.files.tournament_file import Overrides, read_tournament_file
from barpoint_server.support.toml_file import LARGEST_BYTES
from tests.support.folders import write_folder

GRASSHOPPER = 'variant = "grasshopper"\n'
BACKGAMMON = 'variant = "backgammon"\n'
BOTS = '[bots]\nann = "greedy"\nbob = "random"\n'
CUP = """name = "Coupe d'été"
variant = "grasshopper"
format = "round-robin"  # or swiss
matches = 10
no_show = "5m"

[bots]
baseline = "greedy"
hopper = "cmd:./hopper --fast"
"Zoë" = "remote"
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "winter.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_tournament_file(str(path))

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CUP,
        CUP.encode("utf-8-sig"),
        CUP.encode("utf-16"),
        CUP.encode("cp1252"),
        CUP.replace("\n", "\r\n"),
        CUP.replace("\n", "\r"),
        CUP.rstrip(),
        CUP.replace("Coupe ", "Coupe\u00a0"),
        unicodedata.normalize("NFD", CUP),
        CUP.replace("no_show", "No-Show").replace("[bots]", "[Bots]").replace("10", '"10"'),
        CUP.replace("grasshopper", "Grasshopper").replace("greedy", "GREEDY"),
        CUP.replace("round-robin", "Round Robin"),
    ],
    ids=range(12),
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    plan, specs = read(saved)
    assert (plan.name, plan.terms.variant.name) == ("Coupe d'été", "grasshopper")
    assert (plan.format.value, plan.matches, plan.no_show_ms) == ("round-robin", 10, 300_000)
    assert plan.remote == {"Zoë"}
    assert [(spec.name, spec.text) for spec in specs] == [
        ("baseline", "greedy"),
        ("hopper", "cmd:./hopper --fast"),
        ("Zoë", "remote"),
    ]


def test_the_name_defaults_to_that_of_the_file(read):
    assert read(GRASSHOPPER + BOTS)[0].name == "winter"


@pytest.mark.parametrize(
    ("text", "concurrency"),
    [(BOTS, 1), (BOTS + 'far = "remote"', 0), ("concurrency = 4\n" + BOTS, 4)],
)
def test_matches_run_one_at_a_time_unless_a_bot_is_remote(read, text, concurrency):
    assert read(GRASSHOPPER + text)[0].message.concurrency == concurrency


@pytest.mark.parametrize(
    ("keys", "matches", "paired", "opening"),
    [
        (GRASSHOPPER, 2, True, 4),
        (GRASSHOPPER + "matches = 3", 3, False, 4),
        (GRASSHOPPER + "paired = false", 1, False, 4),
        (GRASSHOPPER + "random-opening = 0", 2, True, 0),
        (BACKGAMMON + "matches = 2", 2, False, 0),
        (BACKGAMMON + "paired = true\ntrusted = true", 2, True, 0),
    ],
)
def test_only_a_variant_without_dice_defaults_to_pairs_and_openings(
    read, keys, matches, paired, opening
):
    plan, _ = read(f"{keys}\n{BOTS}")
    assert (plan.matches, plan.paired, plan.terms.random_opening) == (matches, paired, opening)


@pytest.mark.parametrize(
    "rules",
    ['rule = "cube=off"', 'rules = ["Cube = OFF"]', "rules = {cube = false}", '[rule]\ncube="off"'],
)
def test_rules_are_a_table_or_a_list(read, rules):
    assert read(f"{BACKGAMMON}{rules}\n{BOTS}")[0].terms.variant.rules == {"cube": "off"}


@pytest.mark.parametrize("keys", ["seed = 0\nsprt = [0, 7.5]", 'seed = "0"\nsprt = "0,7.5"'])
def test_a_seed_and_an_sprt_are_text_or_numbers(read, keys):
    plan, _ = read(f"{GRASSHOPPER}{keys}\n{BOTS}")
    assert (plan.message.seed, plan.sprt[:2]) == ("0", (0, 7.5))


def test_a_bot_may_share_its_name_with_a_key(read):
    assert read(GRASSHOPPER + BOTS + 'clock = "search"')[0].bots == ("ann", "bob", "clock")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("matchs = 2", "unknown key 'matchs': did you mean matches?"),
        ('log-dir = "logs"', "give --log-dir on the command line"),
        ('Variant = "backgammon"', "variant is given twice"),
        ('variant = "backgammon"', "'variant' is given twice"),
        ("matches = true", "matches must be a whole number from 1"),
        ("matches = 0", "matches must be a whole number from 1"),
        ("matches = 2.5", "matches must be a whole number from 1"),
        ("points = 99999999999", "points is far too large"),
        ("points = 1001", "points must be from 0 to 1000"),
        ("matches = 3\npaired = true\ntrusted = true", "make it 4, not 3"),
        ("paired = True", "true or false in lower case"),
        ('paired = "perhaps"', "paired must be true or false"),
        ("paired = true", "needs trusted = true"),
        ("seed = 7", "needs trusted = true"),
        ('paired = false\nsprt = "0,5"', "an SPRT needs paired matches"),
        ("sprt = [0, 5, 9]", "write two numbers"),
        ("No-Show = 600", "write a number and ms, s, m or h"),
        ("format = swiss", "write text in quotes"),
        ("format = \u201cswiss\u201d", "straight quotes"),
        ('format =\u00a0"swiss"', "no-break space"),
        ('format = "swiss', "a quote is never closed"),
        ('format = "league"', "choose from round-robin"),
        ("rounds = 2", "only a Swiss tournament"),
        ('name = " "', "name must be a name"),
        ('rules = ["cube"]', "write it as KEY=VALUE"),
        ('rules = ["cube=on", "cube=off"]', "given twice"),
        ('rules = {jacoby = "on"}', "unknown backgammon rule 'jacoby'"),
        ("[rules]\nmatches = 2", "matches is not a rule"),
        ("Winter Cup", "start a comment with #"),
    ],
)
def test_a_bad_key_is_refused_with_its_line_and_cause(read, line, cause):
    with pytest.raises(InputError, match=r"winter\.toml, line 2: ") as refusal:
        read(f"{BACKGAMMON}{line}\n{BOTS}")
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('ann = "remote"', "'ann' is given twice"),
        ('"Ann " = "remote"', "two bots are named 'Ann'"),
        ('Zoë = "remote"', "put 'Zoë' in quotes"),
        ('team a = "remote"', "put 'team a' in quotes"),
        ('v1.2 = "remote"', "a name that has a dot"),
        ("matches = 4", "move it above [bots]"),
        ('clock = "move=1s"', "move it above [bots]"),
        ('seed = "random"', "move it above [bots]"),
        ('me = "human"', "a human cannot be started"),
        ('cy = "gredy"', "unknown bot 'gredy'"),
        ('cy = "missing.py"', "there is no bot file"),
        ("cy = 3", "must be a bot in quotes"),
        (r'cy = "cmd:.\engine"', "single quotes"),
        (r'cy = "cmd:.\bin"', "single quotes"),
        ("x" * 41 + ' = "remote"', "over 40 characters"),
    ],
)
def test_a_bad_bot_is_refused_with_its_line_and_cause(read, line, cause):
    with pytest.raises(InputError, match=r"winter\.toml, line 5: ") as refusal:
        read(GRASSHOPPER + BOTS + line)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "variant is missing"),
        (GRASSHOPPER, "bots is missing"),
        (BOTS + GRASSHOPPER, "line 4: variant is among the bots"),
        (GRASSHOPPER + 'bots = ["greedy", "random"]', "line 2: bots must be a [bots] table"),
        (GRASSHOPPER + '[bots]\nann = "greedy"', "line 2: the number of bots must be from 2"),
        (GRASSHOPPER + "rules = [", "never closed"),
        ('name\u00a0= "Coupe d\u2019hiver"', "line 1: it holds a no-break space"),
        ("a = " + "[" * 5000, "too many brackets"),
        (b"# \x81", "is not UTF-8, UTF-16 or Windows-1252"),
        ("#" * (LARGEST_BYTES + 1), "over the limit of 128 KiB"),
    ],
    ids=range(10),
)
def test_a_file_that_is_no_tournament_is_refused(read, content, cause):
    with pytest.raises(InputError) as refusal:
        read(content)
    assert cause in str(refusal.value)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*: No such file"):
        read_tournament_file(str(tmp_path / "none.toml"))


def test_a_started_bot_may_not_take_an_entrants_name(shell):
    shell.run("bots", "add", "ann")
    shell.write("cup.toml", 'variant = "grasshopper"\n[bots]\nann = "greedy"\nbob = "random"\n')
    assert "an entrant's name" in shell.run("tournament", "run", "cup.toml", status=2).stderr


@pytest.mark.parametrize(("line", "limit"), [("", 2000), ("max-decisions = 0\n", 0)])
def test_the_limit_on_decisions_has_a_default_and_can_be_lifted(read, line, limit):
    plan, _ = read(GRASSHOPPER + line + BOTS)
    assert plan.terms.max_decisions == limit


def test_a_sandbox_has_limits_and_forfeits_and_may_be_paired_without_trust(read):
    limits = '[limits]\nMemory = "1.5 GiB"\nbuild-time = "5m"\n'
    plan, _ = read(BACKGAMMON + "sandbox = true\npaired = true\n" + BOTS + limits)
    assert plan.sandbox == SandboxLimits(memory=1536 * 1024**2, build_ms=300_000)
    assert plan.forfeits


def test_the_flags_go_before_the_keys(read, tmp_path):
    read(GRASSHOPPER + BOTS)
    path = str(tmp_path / "winter.toml")
    flags = Overrides(sandbox=True, memory="1g")
    assert read_tournament_file(path, flags=flags)[0].sandbox.memory == 1024**3
    with pytest.raises(InputError, match="add --sandbox"):
        read_tournament_file(path, flags=Overrides(memory="1G"))


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ("sandbx = true", "line 2: unknown key 'sandbx': did you mean sandbox?"),
        ("cores = 2", "line 2: cores is not a key: give --cores"),
        ('memory = "1G"', "line 2: memory is a limit: move it to a [limits] table"),
        ('on_failure = "skip"', "line 2: unknown on_failure 'skip': choose from stop, forfeit"),
        ('[limits]\nmemory = "1G"', "line 2: limits hold only in a sandbox: add sandbox = true"),
        ('[limits]\nmemroy = "1G"', "line 3: unknown key 'memroy': did you mean memory?"),
        ("[limits]\nmatches = 2", "line 3: matches is not a limit: move it above"),
        ("[limits]\nmemory = 512", "line 3: the size '512' needs a unit: write 512M"),
        ('[limits]\nmemory = "1K"', "line 3: memory must be from 16M to 1T"),
        ('[limits]\ndisk = "lots"', "line 3: cannot read the size 'lots'"),
        ("[limits]\nprocesses = 0", "line 3: processes must be a whole number from 1"),
        ("sandbox = true\nseed = 1", "line 3: seed lets a bot work out dice"),
    ],
)
def test_a_fault_in_the_sandboxes_keys_has_its_line_and_cure(read, keys, fault):
    with pytest.raises(InputError) as error:
        read(f"{BACKGAMMON}{keys}\n{BOTS}")
    assert fault in str(error.value)


def test_a_remote_bot_is_in_no_sandbox_so_pairs_need_trust(read):
    with pytest.raises(InputError, match="needs trusted = true"):
        read(BACKGAMMON + "sandbox = true\npaired = true\n" + BOTS + 'cy = "remote"')


def test_each_entry_of_a_folder_of_hand_ins_is_a_bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("bob", "Zoë  B ", "x" * 50, "x" * 51, ".git", "__MACOSX", "barpoint-logs"):
        (tmp_path / "in" / folder).mkdir(parents=True)
    for file in ("Ann.py", "ann.c", "cy.tar.gz", "bob notes.txt", "marks.csv", "Thumbs.db"):
        (tmp_path / "in" / file).touch()
    (tmp_path / "cup.toml").write_text(GRASSHOPPER + 'bots = "in"')
    notes = []
    plan, _ = read_tournament_file("cup.toml", notes.append)
    assert plan.bots == ("ann", "Ann-2", "bob", "cy", "x" * 40, "x" * 38 + "-2", "Zoë B")
    assert [note.partition(":")[0] for note in notes] == [
        "Skipping in/bob notes.txt",
        "Skipping in/marks.csv",
    ]


def test_an_archive_is_found_in_the_folder_that_a_courses_site_puts_around_it(tmp_path):
    files = ["Ann Lee_12_assignsubmission_file/bot.zip", "bob/bot.py", "bob/weights.zip"]
    write_folder(tmp_path, dict.fromkeys([*files, files[0].replace("bot.zip", "report.pdf")], ""))
    found = [(spec.name, spec.path) for spec in read_hand_ins(str(tmp_path), print)]
    assert found == [("Ann Lee", tmp_path / files[0]), ("bob", tmp_path / "bob")]


def test_a_folder_of_hand_ins_that_is_not_there_is_named(read):
    with pytest.raises(InputError, match="line 2: cannot list the bots in 'nowhere'"):
        read(GRASSHOPPER + 'bots = "nowhere"')


@pytest.mark.parametrize(
    "text",
    [
        BOTS + '[Clock-For]\nBob = "MOVE = 2s"\n',
        'clock_for = { bob = "move=2s" }\n' + BOTS,
        'clock_for = ["bob=move=2s", "bob = move=2000ms"]\n' + BOTS,
        'clock_for = "bob=move=2s"\n' + BOTS,
    ],
)
def test_a_bots_own_clock_is_read_from_a_table_or_as_the_flag_has_it(read, text):
    plan, _ = read(GRASSHOPPER + text)
    assert {bot: str(clock) for bot, clock in plan.clocks.items()} == {"bob": "move=2s"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BOTS + '[clock_for]\nbobb = "move=2s"\n', "line 6: there is no bot 'bobb'"),
        (BOTS + '[clock_for]\nbob = "2s"\n', "line 6: cannot read the clock '2s'"),
        (BOTS + "[clock_for]\nbob = 2\n", 'line 6: write each as NAME = "CLOCK"'),
        (BOTS + "[clock_for]\nmatches = 2\n", "line 6: matches is among the clocks"),
        (BOTS + '[clocks]\nbob = "none"\n', "line 5: .* or clock_for for each bot's own"),
        (BOTS + 'cy = { bot = "random", clock = "none" }\n', "line 5: .* under .clock_for"),
        ('clock_for = ["bob=none", "bob=move=1s"]\n' + BOTS, "line 2: 'bob' is given two clocks"),
        ('clock_for = "bob"\n' + BOTS, "line 2: cannot read 'bob': write NAME=CLOCK"),
        ("same_dice = true\n" + BOTS, "line 2: same_dice is for a gauntlet"),
        ('openings = "absent.txt"\n' + BOTS, "cannot read absent.txt"),
    ],
)
def test_a_fault_in_the_keys_for_testing_is_named(read, text, words):
    with pytest.raises(InputError, match=words):
        read(GRASSHOPPER + text)


def test_flags_go_before_the_files_book_and_clocks(tmp_path):
    (book := tmp_path / "book.txt").write_text("a1 | a2")
    keys = 'openings = "absent.txt"\nclock_for = { ann = "none", bob = "none" }\n'
    (path := tmp_path / "cup.toml").write_text(GRASSHOPPER + keys + BOTS)
    flags = Overrides(openings=str(book), shuffle_openings=True, clock_for=["bob=move=2s"])

    plan, _ = read_tournament_file(str(path), flags=flags)

    assert (list(plan.book.texts), plan.terms.random_opening) == (["A1 | A2"], 0)
    assert plan.message.shuffle_openings
    assert list(map(str, plan.clocks.values())) == ["none", "move=2s"]


def test_a_bots_own_clock_has_the_tournaments_lag_unless_it_gives_one(read):
    keys = 'clock = "move=1s,lag=0,away=1s"\nclock_for = ["ann=move=2s", "bob=none,lag=100ms"]\n'
    plan, _ = read(GRASSHOPPER + keys + BOTS)
    assert list(map(str, plan.clocks.values())) == ["move=2s,lag=0s,away=1s", "none,away=1s"]
