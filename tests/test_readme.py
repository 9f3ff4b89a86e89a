"""The README's examples run as they are written, and the manual's links lead somewhere."""

import functools
import re
import shlex

from tests.support.commands import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", *MANUAL, *sorted(ROOT.glob("clients/*/README.md"))]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def test_the_first_bot_plays_and_its_matches_replay_and_verify(shell):
    shell.write("mybot.py", blocks("python")[0])
    for line in blocks("sh")[0].splitlines():
        shell.run(*shlex.split(line, comments=True)[1:])
    listed = shell.json("list")["matches"]
    assert [match["ended"]["ending"] for match in listed] == ["ENDING_NORMAL"] * 4


def test_every_page_is_in_the_table():
    in_table = re.findall(r"^\|.*\]\((docs/.*?)\)", README, re.MULTILINE)
    assert sorted(ROOT / path for path in in_table) == MANUAL


@functools.cache
def prose_of(page):
    """A page without its fenced code, in which a comment would look like a heading."""
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_relative_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose_of(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_in(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert not broken, "\n".join(broken)
