"""A judge's findings, as the viewer shows them."""

from collections.abc import Sequence
from typing import Any

from barpoint.v1 import event_pb2
from barpoint_client.specs import is_built_in
from barpoint_referee.match import wire
from barpoint_referee.match.terms import terms_from
from barpoint_referee.match.walk import Step, walk
from barpoint_referee.rules.variant import Variant
from barpoint_referee.text.json_form import to_dict
from barpoint_server.store.analysis import Finding, Judged

Document = dict[str, Any]

# In backgammon, at a cube of 1. Other variants' grow with what a game can be worth.
_ERROR, _BLUNDER, _LUCK = 0.08, 0.16, 0.3
_SCALE_WITHOUT_DICE = 3  # where any slip swings the whole game


def analysis_document(events: Sequence[event_pb2.Event], judged: Judged) -> Document:
    variant = terms_from(events[0].match_started).variant
    by_seq = {finding.seq: finding for finding in judged.findings}
    spec = judged.judge.rpartition(" ")[0]
    is_public = is_built_in(spec) or spec.partition(":")[0] == "gnubg"  # and no path or command
    return {
        "judge": spec if is_public else "the host's judge",
        "findings": [
            _shown(variant, step, by_seq[step.event.seq])
            for step in walk(events)
            if step.event.seq in by_seq
        ],
    }


def _shown(variant: Variant, step: Step, finding: Finding) -> Document:
    fields = finding._asdict().items()
    shown = {key: round(cell, 4) if isinstance(cell, float) else cell for key, cell in fields}
    if finding.better and step.actions:
        outcome = step.actions.outcome(step.actions.find(finding.better))
        shown["better_position"] = to_dict(wire.position_message(outcome))
    return shown | {"mark": _mark(variant, step, finding)}


def _mark(variant: Variant, step: Step, finding: Finding) -> str:
    scale = variant.most_points_without_cube / 3 if variant.has_dice else _SCALE_WITHOUT_DICE
    if (error := (finding.error or 0) / scale) >= _ERROR:
        return "blunder" if error >= _BLUNDER else "error"
    if abs(luck := (finding.luck or 0) / scale / step.after.stakes.cube_value) >= _LUCK:
        return "lucky" if luck > 0 else "unlucky"
    return ""
