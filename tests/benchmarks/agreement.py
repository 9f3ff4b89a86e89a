"""How well `expert`'s errors agree with those of GNU Backgammon's analysis at 2 plies."""

import re
import subprocess
from functools import partial
from statistics import correlation, fmean

from barpoint.v1 import game_pb2
from barpoint_client.builtin import search
from barpoint_client.expert import bot
from barpoint_server.analysis.expert_judge import ExpertJudge
from barpoint_server.analysis.findings import findings_in
from barpoint_server.files.mat import write_mat
from tests.support.gnubg import find_gnubg
from tests.support.in_process import play, terms_of

GAMES = 20
ERROR = 0.08  # from which the viewer marks one
ANALYSE = """set jacoby off
set beavers 0
import mat game.mat
set analysis chequerplay evaluation plies 2
set analysis cubedecision evaluation plies 2
analyse match
set export moves number 99
export game text game.txt
"""


def analysed_turns(folder, log):
    (folder / "game.mat").write_text("\n".join([*write_mat(log), ""]))
    options = {"cwd": folder, "env": {"HOME": str(folder), "LC_ALL": "C"}, "text": True}
    command = [find_gnubg(), "-t", "-q", "-r"]
    subprocess.run(command, input=ANALYSE, check=True, capture_output=True, **options)
    text = (folder / "game.txt").read_text()
    (folder / "game.txt").unlink()
    return text.partition("Game statistics")[0].split("Move number ")[1:]


def cube_error(action, turn):
    held, taken, dropped = (
        float(re.search(rf"^\d\. {name} +([-+][\d.]+)", turn, re.MULTILINE)[1])
        for name in ("No (?:re)?double", "(?:Red|D)ouble, take", "(?:Red|D)ouble, pass")
    )
    doubled = min(taken, dropped)
    # Its figures for an answer are those of the seat that answers.
    loss = {"roll": doubled - held, "double": held - doubled}
    loss |= {"take": dropped - taken, "drop": taken - dropped}
    return max(0, loss[action])


def their_errors(turns, log):
    """By seq. A turn is a play, a pass, a double or an answer, and `roll` belongs to the next."""
    errors, number = {}, 0
    for event in log:
        if event.acted.kind == game_pb2.PROMPT_KIND_MOVE:
            played = re.search(
                r"^\* +\d+\. .*Eq\.: +\S+(?: \( *(\S+)\))?", turns[number], re.MULTILINE
            )
            errors[event.seq] = -float(played[1] or 0) if played else 0
        elif event.acted.kind:
            errors[event.seq] = cube_error(event.acted.action, turns[number])
        number += event.HasField("passed") or (
            event.HasField("acted") and event.acted.action != "roll"
        )
    assert number == len(turns)
    return errors


def measure(folder):
    """Between two middling bots, which make errors of every size."""
    pairs, rates = [], []
    for seed in range(GAMES):
        log = play(terms_of("backgammon"), (search.choose, partial(bot.choose, level=4)), seed)
        theirs = their_errors(analysed_turns(folder, log), log)
        found = [
            f for f in findings_in(log, ExpertJudge(), with_errors=True) if f.error is not None
        ]
        ours = {each.seq: each.error for each in found}
        counted = sorted(ours.keys() | {seq for seq in theirs if theirs[seq]})
        pairs += [(ours.get(seq, 0), theirs[seq]) for seq in counted]
        for seat in (0, 1):
            own = [seq for seq in counted if log[seq - 1].acted.seat == seat]
            rates.append([fmean(errors.get(seq, 0) for seq in own) for errors in (ours, theirs)])
    ours, theirs = zip(*pairs, strict=True)
    marked = [sum(error >= ERROR for error in errors) for errors in (ours, theirs, map(min, pairs))]
    yield "Decisions", f"{len(pairs):,} in {GAMES} games"
    yield "Mean error, ours and gnubg's", f"{fmean(ours):.4f} and {fmean(theirs):.4f}"
    yield "Correlation of a decision's errors", f"{correlation(ours, theirs):.3f}"
    yield "Their mean distance", f"{fmean(abs(one - other) for one, other in pairs):.4f}"
    yield (
        "Correlation of a bot's mean errors in a game",
        f"{correlation(*zip(*rates, strict=True)):.3f}",
    )
    yield f"Errors of {ERROR} or more: ours, gnubg's, and both", ", ".join(map(str, marked))
