"""A smoke test in a second browser."""

from tests.server.web.static.marionette import firefox
from tests.support.folders import needs_sandbox


@needs_sandbox
def test_a_team_signs_in_sees_the_ladder_plays_and_opens_an_exported_match(course, shell):
    with firefox(shell) as window:
        window.open(f"{course.url}#/sign-in")
        window.type("[name=token]", course.tokens["foxes"])
        window.click("form .primary")
        assert window.text(".own h1") == "foxes"
        window.click(".site .home")
        assert window.text(".ladder tr[aria-current=true] a") == "foxes"

        window.open(f"{course.url}#/play?opponent=foxes")
        window.click("form .primary")
        window.click(".offer.source")
        window.click(".offer.target")
        moved = window.text(".made:not(:empty)")
        window.click(".choices .primary")
        assert moved in window.text(".moves .acted:has(.seat-0)")

        match_id = course.matches(bot="novice", ending="finished")[0]
        exported = course.shell.run("export", match_id, "--format", "html").stdout
        window.open(shell.write("match.html", exported).as_uri())
        window.click("[aria-label=End]")
        assert "dice all check" in window.text(".verdict")
        assert "novice" in window.text("h1")
        assert window.text(".moves .match_ended[aria-current]")
