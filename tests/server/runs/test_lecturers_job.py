"""A competition from the roster to the spreadsheet, over TLS, as the hosting guide has it."""

import csv

from tests.support import cup
from tests.support.tls import make_certificate

TEAMS = ("Ada", "=Émile", "Cheat", "Crash", "Ghost")


def test_a_class_plays_through_every_mishap_and_its_results_are_exported(shell):
    shell.write("roster.csv", "\ufeffTeam;Room\r\n" + "".join(f"{team};1\r\n" for team in TEAMS))
    tokens = cup.add_bots(shell, "--from", "roster.csv")
    certificate = make_certificate(shell.folder)
    server = shell.serve(*certificate.flags)
    where = ("--server", server.address, "--ca", certificate.ca)
    shell.write("crash.py", "def choose(prompt):\n    raise ValueError('oops')\n")
    cup.write_cup(shell, dict.fromkeys(TEAMS, "remote"), clock="move=50s", no_show="never")

    def arrive(team, bot="random"):
        shell.start("bot", bot, *where, env={"BARPOINT_TOKEN": tokens[team]})

    def rule(verb, *arguments):
        shell.run("tournament", verb, "Cup", *arguments, *where)

    arrive("Ada")
    arrive("=Émile")
    runner = shell.start("tournament", "run", "cup.toml", "--json", *where)
    cup.wait_for_results(shell, 1)

    [(under_wrong_clock,)] = cup.sql(shell, "SELECT id FROM matches")
    rule("set", "--clock", "move=60s", "--reason", "the handout says 60")
    arrive("Cheat")
    arrive("Crash", "crash.py")
    rule("rematch", under_wrong_clock)
    cup.wait_for_results(shell, 7)

    rule("withdraw", "Cheat", "--void", "--reason", "copied code")
    shell.run("bots", "revoke", "Cheat", *where)

    first, *played = cup.logged_matches(shell)
    assert [match["clock"]["move_ms"] for match in (first, *played)] == [50_000] + [60_000] * 6
    [disputed] = (match for match in played if set(match["bots"]) == {"Ada", "=Émile"})
    [wronged] = set(disputed["bots"]) - {cup.winner(disputed)}
    rule("award", disputed["id"], wronged, "--reason", "the Wi-Fi failed")
    rule("set", "--no-show", "100ms")
    assert cup.outcome(runner)["endings"] == {"normal": 1, "crashed": 2, "no_show": 3}

    exported = shell.run("tournament", "standings", "Cup", "--csv", *where).stdout
    rows = {row["name"]: row for row in csv.DictReader(exported.lstrip("\ufeff").splitlines())}
    rows["=Émile"] = rows.pop("'=Émile")
    scores = {"Ada": 2, "=Émile": 2, "Cheat": 0, "Crash": 1, "Ghost": 0, wronged: 3}
    assert {team: float(row["score"]) for team, row in rows.items()} == scores
    assert (rows[wronged]["rank"], rows[wronged]["forfeit_wins"]) == ("1", "2")
    assert (rows["Crash"]["crashes"], rows["Ghost"]["no_shows"]) == ("2", "3")
    assert rows["Cheat"]["withdrawn"] == "true"
    shell.run("verify")
