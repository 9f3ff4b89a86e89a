"""The README's examples, run as they are written."""

import re
import shlex

import pytest

from tests.support.commands import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def test_the_first_bot_plays_and_its_matches_replay_and_verify(shell):
    shell.write("mybot.py", blocks("python")[0])
    for line in blocks("sh")[0].splitlines():
        shell.run(*shlex.split(line, comments=True)[1:])
    listed = shell.json("list")["matches"]
    assert [match["ended"]["ending"] for match in listed] == ["ENDING_NORMAL"] * 20


def test_every_page_is_in_the_table():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README] == []


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            broken.append((path, anchor))
    assert broken == []
