"""Standings as lines of text."""

from typing import Any

from barpoint_referee.stats.intervals import UNBOUNDED
from barpoint_referee.text.narration import counted, printable, short_digest
from barpoint_server.cli.display.output import table

Document = dict[str, Any]

_WIDEST_CROSSTABLE = 12
_FEWEST_FOR_LUCK = 20  # matches
_NOTES = (
    ("timeouts", "time-out", ""),
    ("crashes", "crash", "crashes"),
    ("illegal_answers", "illegal answer", ""),
    ("no_shows", "no-show", ""),
    ("forfeit_wins", "win by forfeit", "wins by forfeit"),
)
_BYES = ("byes", "bye", "")
_FIGURES = (  # each with its heading and its digits
    *(("elo", "Elo", 0), ("adjusted_elo", "Elo, no luck", 0)),
    *(("points_per_game", "Points a game", 2), ("adjusted_points_per_game", "Points, no luck", 2)),
)
_MARKS = (("replaced", "replaced"), ("failure", "failed"), ("withdrawn", "withdrawn"))


def report(standings: Document) -> list[str]:
    """All that there is to say, with the conclusion last."""
    sections = [
        [heading(standings)],
        ranking(standings),
        [*_notes(standings), *_drawn_at_limit(standings), *_luck(standings)],
        _bracket(standings) if standings["format"] == "knockout" else _crosstable(standings),
        _rulings(standings),
        sprt_line(standings),
        [printable(standings["comparison"]["conclusion"])] if standings["comparison"] else [],
    ]
    return [line for section in sections if section for line in ("", *section)][1:]


def heading(standings: Document) -> str:
    parts = [standings["variant"], counted(standings["matches"], "match", "matches")]
    if len(standings["bots"]) > 2:
        parts.insert(1, standings["format"])
    if standings.get("openings"):  # an older server's standings lack this key, and some others
        parts[-1] += f" from a book of {counted(standings['openings'], 'position')}"
    if standings.get("same_dice"):
        parts.append("the same dice for all")
    if standings["status"] != "finished":
        parts.append(standings["status"])
        if not standings["sprt"]:
            parts[-1] += f" with {standings['remaining']:,} to play"
    name = f"{standings['name']}: " if standings["name"] else ""
    return printable(name + ", ".join(parts))


def ranking(standings: Document) -> list[str]:
    """Two bots need no places or ratings of their own: the conclusion has their difference."""
    wanted = _FIGURES[2:] if len(standings["bots"]) == 2 else _FIGURES
    figures = [figure for figure in wanted if figure[0] in standings["bots"][0]]
    header = ["#", "Bot", "Score", "Wins", "Draws", "Losses", "Points", *(f[1] for f in figures)]
    rows = [
        [
            bot["rank"],
            bot["name"] + "".join(f" ({mark})" for key, mark in _MARKS if bot.get(key)),
            _number(bot["score"]),
            *(bot[key] for key in ("wins", "draws", "losses", "points")),
            *(_interval(bot, key, digits) for key, _, digits in figures),
        ]
        for bot in _ranked(standings)
    ]
    shown = [c for c in range(len(header)) if len(rows) > 2 or c not in (0, 2)]
    picked = [[row[column] for column in shown] for row in (header, *rows)]
    return table(picked[0], picked[1:], "".join("<" if c == 1 else ">" for c in shown))


def sprt_line(standings: Document) -> list[str]:
    if not (test := standings["sprt"]):
        return []
    return [
        f"SPRT {test['e0']:g} v {test['e1']:g} ({test['model']}; {test['alpha']:.0%} errors)",
        f"LLR {test['llr']:+.2f} after {counted(test['pairs'], 'pair')}; "
        f"it stops at {test['lower_bound']:+.2f} or {test['upper_bound']:+.2f}",
    ]


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def _notes(standings: Document) -> list[str]:
    """What a bot's row does not show. Only a Swiss bye adds to its score."""
    kinds = (*_NOTES, _BYES) if standings["format"] == "swiss" else _NOTES
    lines = []
    for bot in _ranked(standings):
        notes = [counted(bot[key], *nouns) for key, *nouns in kinds if bot[key]]
        if clock := standings.get("clock_for", {}).get(bot["name"]):
            notes.insert(0, f"its own clock is {clock}")
        if bot.get("replaced"):
            notes.append(f"its code was replaced midway, by {short_digest(bot['digest'])}")
        if notes:
            lines.append(printable(f"{bot['name']}: {', '.join(notes)}"))
    return lines


def _drawn_at_limit(standings: Document) -> list[str]:
    if not (count := standings["endings"].get("max_decisions")):
        return []
    return [
        f"{counted(count, 'match', 'matches')} ended in a game that was drawn, "
        f"as it was not over after {counted(standings['max_decisions'], 'decision')}."
    ]


def _luck(standings: Document) -> list[str]:
    if not ((luck := standings.get("luck")) and standings["matches"]):
        return []
    shares = {"wins": luck["score_variance_left"], "points": luck["points_variance_left"]}
    left = {what: share for what, share in shares.items() if share is not None}
    sentences = [f"{luck['judge']} judged the luck."]
    if standings["matches"] < _FEWEST_FOR_LUCK:
        sentences.append("In so few matches, taking it out narrows the intervals little.")
    elif left:
        parts = " and ".join(f"{share:.0%} in {what}" for what, share in left.items())
        sentences.append(f"Of the variance, that leaves {parts}.")
        sentences += ["Where that is over 100%, the plain figure is the surer."] * (
            max(left.values()) > 1
        )
    if any(bot["elo"] is not None and bot["adjusted_elo"] is None for bot in standings["bots"]):
        sentences.append("It gave no win_chance from 0 to 1, so only the points are adjusted.")
    return [printable(" ".join(sentences))]


def _crosstable(standings: Document) -> list[str]:
    names = [bot["name"] for bot in _ranked(standings)]
    if not (2 < len(names) <= _WIDEST_CROSSTABLE and standings["matches"]):
        return []
    scores = standings["crosstable"]
    rows = [
        [row, name, *(_number(scores[name][o]) if o in scores[name] else "·" for o in names)]
        for row, name in enumerate(names, start=1)
    ]
    header = ["", "Score against", *map(str, range(1, len(names) + 1))]
    return table(header, rows, "><" + ">" * len(names))


def _bracket(standings: Document) -> list[str]:
    rows = [
        (
            each["number"],
            " v ".join(tie["bots"]),
            "-".join(map(_number, tie["scores"])),
            tie["winner"] or "",
        )
        for each in standings["rounds"]
        for tie in each["ties"]
    ]
    return table(("Round", "Tie", "Score", "Winner"), rows, "><><") if rows else []


def _rulings(standings: Document) -> list[str]:
    rows = [(r["at"][:19].replace("T", " "), r["text"], r["reason"]) for r in standings["rulings"]]
    return table(("Ruled (UTC)", "Ruling", "Reason"), rows, "<<<") if rows else []


def _ranked(standings: Document) -> list[Document]:
    return sorted(standings["bots"], key=lambda bot: bot["rank"])


def _interval(bot: Document, key: str, digits: int) -> str:
    """With its margin, or with both ends where they are not equally far."""
    value, low, high = bot[key], bot[f"{key}_low"], bot[f"{key}_high"]
    if value is None:
        return "-"
    if abs((high - value) - (value - low)) < 10**-digits / 2 and not _is_open(high):
        return f"{_signed(value, digits)} ±{round((high - low) / 2, 4):.{digits}f}"
    return f"{_signed(value, digits)} ({_signed(low, digits)} to {_signed(high, digits)})"


def _is_open(end: float) -> bool:
    return abs(end) == UNBOUNDED / 2  # each of two bots has half of the lead


def _signed(value: float, digits: int) -> str:
    if _is_open(value):
        return "+∞" if value > 0 else "-∞"
    return f"{value:+z.{digits}f}"


def _number(score: float) -> str:
    return f"{score:.1f}".removesuffix(".0")
