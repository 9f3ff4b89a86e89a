"""The standings, as the one JSON document that every display is drawn from."""

import math
from collections import Counter, defaultdict
from typing import Any

from barpoint_referee.match.wire import time_text
from barpoint_referee.stats import sprt
from barpoint_referee.stats.adjusted_ratings import AdjustedRatings
from barpoint_referee.stats.intervals import Estimate
from barpoint_referee.stats.luck import Adjusted, variance_left
from barpoint_referee.stats.ratings import Ratings, points_per_game
from barpoint_referee.stats.samples import Samples
from barpoint_referee.text import conclusion
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.pairing import bracket
from barpoint_referee.tournament.rulings import describe_ruling, matches_named
from barpoint_referee.tournament.schedule import Format
from barpoint_referee.tournament.standings import (
    TIE_BREAKS,
    counts_by_bot,
    places_by,
    remaining_matches,
    sort_keys,
)
from barpoint_referee.tournament.tally import Tally, total_of
from barpoint_referee.tournament.ties import TieAccount

Document = dict[str, Any]
_Scores = dict[TieAccount, list[float]]

_COUNTS = (
    *("wins", "draws", "losses", "points", "forfeit_wins", "forfeit_losses"),
    *("timeouts", "crashes", "no_shows", "illegal_answers", "decisions", "thinking_ms"),
)


def standings(ledger: Ledger) -> Document:
    """The document that `--json` prints."""
    plan, total = ledger.plan, total_of(tie.tally for tie in ledger.ties)
    ratings = Ratings(plan.bots, total.samples)
    ties = [(tie.bots, tie.tally.adjusted) for tie in ledger.ties if tie.tally.adjusted]
    adjusted = AdjustedRatings(plan.bots, ties) if plan.judge else None
    scores = {tie: _scores(ledger, tie) for tie in ledger.ties}
    document = {
        "name": plan.name,
        "variant": plan.terms.variant.name,
        "rules": dict(plan.terms.variant.rules),
        "format": plan.format.value,
        "status": "finished" if ledger.finished else "paused" if ledger.paused else "unfinished",
        "clock": str(ledger.terms.clock),
        "clock_for": {bot: str(clock) for bot, clock in plan.clocks.items()},
        "max_decisions": plan.terms.max_decisions,
        "paired": plan.paired,
        "same_dice": plan.message.same_dice,
        "openings": len(plan.book or ()),
        "matches_per_tie": plan.matches,
        "extended_from": ledger.tie_sizes[0] if ledger.tie_sizes[1:] else None,
        "late_entrants": ledger.late,
        "matches": total.matches,
        "remaining": remaining_matches(ledger),
        "decisions": sum(total.count(bot, "decisions") for bot in plan.bots),
        "endings": dict(total.endings.most_common()),
        "bots": _bots(ledger, total, ratings, adjusted),
        "crosstable": _crosstable(ledger, scores),
        "bracket": bracket(plan.bots) if plan.format is Format.KNOCKOUT else None,
        "round_count": plan.rounds,
        "rounds": _rounds(ledger, scores),
        "rulings": [
            {
                "at": time_text(ruling.at),
                "kind": ruling.WhichOneof("kind"),
                "text": describe_ruling(ruling),
                "reason": ruling.reason,
                "match_ids": matches_named(ruling),
            }
            for ruling in ledger.rulings
        ],
        "sprt": _sprt(ledger.sprt) if ledger.sprt else None,
        "comparison": None,
    }
    if plan.judge:
        document["luck"] = _luck(plan.judge.name, [sums for _, sums in ties])
    if len(plan.bots) == 2:
        document["comparison"] = _comparison(ledger, total, ratings, adjusted)
    return document


def _comparison(
    ledger: Ledger, total: Tally, ratings: Ratings, adjusted: AdjustedRatings | None
) -> Document:
    first = ledger.plan.bots[0]
    elo, adjusted_elo = (
        ratings.head_to_head(first),
        adjusted.head_to_head(first) if adjusted else None,
    )
    lead, adjusted_lead, in_points = elo, adjusted_elo, {}
    if ledger.plan.metric == sprt.POINTS:
        most = ledger.terms.variant.most_points(ledger.terms.points)
        lead = points_per_game(first, total.samples, most)
        adjusted_lead = adjusted.points_per_game(first, most) if adjusted else None
        in_points = interval_fields("points_per_game", lead, 3)
    return {
        **interval_fields("elo", elo, 1),
        **(interval_fields("adjusted_elo", adjusted_elo, 1) if adjusted else {}),
        **in_points,
        "metric": ledger.plan.metric,
        "conclusion": conclusion.conclude(ledger, total, ledger.sprt, lead, adjusted_lead),
    }


def _luck(judge: str, ties: list[Adjusted]) -> Document:
    in_score = None if any(t.lacks_score for t in ties) else variance_left(t.score for t in ties)
    in_points = variance_left(tie.points for tie in ties)
    return {
        "judge": judge,
        "score_variance_left": in_score and round(in_score, 4),
        "points_variance_left": in_points and round(in_points, 4),
    }


def _figures(
    ledger: Ledger, bot: str, samples: Samples, ratings: Ratings, adjusted: AdjustedRatings | None
) -> Document:
    """With same_dice, the first bot's ties share their luck: at worst, they tell as much as one."""
    most = ledger.terms.variant.most_points(ledger.terms.points)
    by_prefix = {"": (ratings.of(bot), points_per_game(bot, samples, most))}
    if adjusted:
        by_prefix["adjusted_"] = adjusted.of(bot), adjusted.points_per_game(bot, most)
    shared = ledger.ties_of(bot) if ledger.plan.message.same_dice else ()
    factor = math.sqrt(sum(bool(tie.tally.samples) for tie in shared))
    fields: Document = {}
    for prefix, (elo, points) in by_prefix.items():
        if factor > 1:
            elo = elo and elo.widened(factor)
            points = points and points.widened(factor).within(most)
        fields |= interval_fields(f"{prefix}elo", elo, 1)
        fields |= interval_fields(f"{prefix}points_per_game", points, 3)
    return fields


def _bots(
    ledger: Ledger, total: Tally, ratings: Ratings, adjusted: AdjustedRatings | None
) -> list[Document]:
    counts = counts_by_bot(ledger, total)
    own: dict[str, Samples] = defaultdict(Counter)
    for sample, times in total.samples.items():
        own[sample.bot][sample] = own[sample.opponent][sample] = times
    keys, tie_breaks = sort_keys(ledger), TIE_BREAKS[ledger.plan.format]
    places = places_by(keys)
    return [
        {
            "name": bot,
            **{key: counts[bot][key] for key in _COUNTS},
            "rank": places[bot],
            "score": ledger.score(bot),
            "tie_breaks": dict(zip(tie_breaks, keys[bot][2:], strict=True)),
            "byes": ledger.byes(bot),
            "withdrawn": bot in ledger.withdrawn,
            "failure": ledger.failed.get(bot),
            "digest": ledger.digests.get(bot),
            "replaced": bot in ledger.replaced,
            **_figures(ledger, bot, own[bot], ratings, adjusted),
        }
        for bot in ledger.plan.bots
    ]


def _crosstable(ledger: Ledger, scores: _Scores) -> dict[str, dict[str, float]]:
    """Each bot's score against each that it has met."""
    table: dict[str, dict[str, float]] = {bot: {} for bot in ledger.plan.bots}
    for tie in ledger.ties:
        if any(scores[tie]) or tie.tally.matches:
            for bot, score in zip(tie.bots, scores[tie], strict=True):
                opponent = tie.opponent(bot)
                table[bot][opponent] = table[bot].get(opponent, 0.0) + score
    return table


def _rounds(ledger: Ledger, scores: _Scores) -> list[Document]:
    ties: dict[int, list[Document]] = defaultdict(list)
    for tie in ledger.ties:
        entry = {"bots": list(tie.bots), "scores": scores[tie]}
        winner = {"winner": ledger.winner(tie)} if ledger.plan.format is Format.KNOCKOUT else {}
        ties[tie.round].append({**entry, "remaining": ledger.unplayed(tie), **winner})
    return [
        {"number": each.number, "ties": ties[each.number], "byes": list(each.byes)}
        for each in ledger.rounds
    ]


def _scores(ledger: Ledger, tie: TieAccount) -> list[float]:
    return [float(tie.score(bot) + ledger.walkovers(tie, bot)) for bot in tie.bots]


def _sprt(test: sprt.Sprt) -> Document:
    low, high, metric = test.hypotheses
    scale = "logistic Elo" if metric == sprt.WINS else "points a game"
    return {
        "model": f"normal GSPRT on pairs, in {scale}{', without luck' if test.adjusted else ''}",
        "metric": metric,
        "e0": low,
        "e1": high,
        "alpha": sprt.ERROR_RATE,
        "beta": sprt.ERROR_RATE,
        "pairs": test.pairs,
        "llr": round(test.llr, 3),
        "lower_bound": round(-sprt.BOUND, 3),
        "upper_bound": round(sprt.BOUND, 3),
        "verdict": test.verdict or None,
    }


def interval_fields(key: str, estimate: Estimate | None, digits: int) -> Document:
    values = [round(value, digits) + 0.0 for value in estimate] if estimate else [None] * 3
    return dict(zip((key, f"{key}_low", f"{key}_high"), values, strict=True))
