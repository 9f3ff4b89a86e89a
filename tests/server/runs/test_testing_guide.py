"""The files and the flags that the guide to testing an engine shows."""

import re

from tests.support import cup
from tests.support.commands import ROOT

GUIDE, FIRST_GUIDE = (
    (ROOT / "docs/guides" / page).read_text("utf-8")
    for page in ("testing-an-engine.md", "writing-a-bot.md")
)


def block(language, page=GUIDE):
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_its_patch_plays_its_gauntlet_from_its_book(shell):
    shell.write("old.py", block("python", FIRST_GUIDE))
    shell.write("new.py", block("python"))
    shell.write("book.txt", block("text"))
    shell.write("gauntlet.toml", block("toml").replace("matches = 100", "matches = 2"))

    standings = shell.json("tournament", "run", "gauntlet.toml")

    assert (standings["matches"], standings["openings"], standings["same_dice"]) == (4, 2, True)
    assert set(cup.column(standings, "illegal_answers").values()) == {0}
    assert set(cup.column(standings, "crashes").values()) == {0}


def test_each_of_our_flags_in_the_table_for_fastchess_exists(shell):
    rows = re.findall(r"^\| `.*?` \|(.*)", GUIDE.partition("| fastchess |")[2], re.MULTILINE)
    ours = set(re.findall(r"--[a-z-]+", " ".join(rows)))
    helps = " ".join(shell.run(command, "--help").stdout for command in ("match", "export"))
    assert len(ours) > 10
    assert ours <= set(re.findall(r"--[a-z-]+", helps))
