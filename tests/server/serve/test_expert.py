"""`expert` on a server, where another bot may have had its name first."""

from tests.support import cup
from tests.support.commands import wait_until

SEEK = "--seek", "grasshopper", "--against", "expert"


def test_a_seek_gets_the_servers_own_unless_another_bot_has_the_name(shell):
    there = "--server", shell.serve().address
    shell.write("quitter.py", "def choose(prompt):\n    return 'resign'\n")
    assert "built-in expert wins" in shell.run("bot", "quitter.py", *SEEK, *there).stderr
    assert "expert:2 wins" in shell.run("bot", "quitter.py", *SEEK[:3], "Expert:2", *there).stderr

    token = cup.add_bots(shell, "expert", *there)["expert"]
    seeker = shell.start("bot", "random", "--name", "ann", *SEEK, *there)
    wait_until(lambda: "no bot of that name is connected" in seeker.stderr)

    entrant = "bot", "quitter.py", "--token", token, *SEEK[:2], *there
    assert "ann wins" in shell.run(*entrant).stderr
