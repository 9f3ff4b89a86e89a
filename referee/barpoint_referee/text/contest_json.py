"""A contest's terms, as the JSON document that every display is drawn from."""

from typing import Any

from barpoint.v1 import contest_pb2
from barpoint_referee.contest.plan import plan_like
from barpoint_referee.contest.rulings import describe_ruling
from barpoint_referee.match.clock import write_duration
from barpoint_referee.match.wire import time_text
from barpoint_referee.text.json_form import to_dict
from barpoint_referee.tournament.sandbox_limits import SandboxLimits, write_size

Document = dict[str, Any]


def description(contest: contest_pb2.GetContestResponse) -> Document:
    """The document that `contest show --json` prints. Its keys are the file's, where it has one."""
    plan, ladder = contest.plan, plan_like(contest.plan.ladder, [])
    terms, final = ladder.terms, plan.final
    return {
        "name": plan.name,
        "variant": terms.variant.name,
        "status": contest.status,
        "deadline": time_text(contest.deadline) if contest.HasField("deadline") else None,
        "about": plan.about,
        "terms": {
            "entry": plan.entry,
            "sign_up": plan.sign_up,
            "rules": dict(terms.variant.rules),
            "points": terms.points,
            "clock": str(terms.clock),
            "illegal_limit": terms.illegal_limit,
            "random_opening": terms.random_opening,
            "max_decisions": terms.max_decisions,
            "baselines": [bot.name for bot in plan.ladder.bots],
            "marks": {"matches": plan.marks_matches},
            "final": {
                "format": final.format or "round-robin",
                "matches": final.matches,
                "clock": final.clock or str(terms.clock),
                **({"top": plan.top} if plan.top else {}),
            },
        },
        "limits": {
            "uploads_per_day": plan.uploads_per_day,
            "challenges_per_day": plan.challenges_per_day,
            **(_sandbox(ladder.sandbox, plan.upload_bytes) if ladder.sandbox else {}),
        },
        "processor": contest.machine.processor or None,
        "programs": dict(sorted(contest.machine.programs.items())),
        "packages": dict(sorted(contest.machine.packages.items())),
        "warnings": list(contest.warnings),
        "teams_without_version": list(contest.teams_without_version),
        "withdrawn": list(contest.withdrawn),
        "open_challenges": list(map(to_dict, contest.open_challenges)),
        "rulings": [ruling_fields(each) | {"reason": each.reason} for each in contest.rulings],
    }


def ruling_fields(ruling: contest_pb2.ContestRuling) -> Document:
    """Without its reason, which may be a student's private affair."""
    at, text = time_text(ruling.at), describe_ruling(ruling)
    kind, match_ids = ruling.WhichOneof("kind"), list(ruling.discard.match_ids)
    return {"at": at, "kind": kind, "text": text, "match_ids": match_ids}


def _sandbox(limits: SandboxLimits, upload_bytes: int) -> Document:
    return {
        "upload_size": write_size(upload_bytes),
        "memory": write_size(limits.memory),
        "processes": limits.processes,
        "disk": write_size(limits.disk),
        "output": write_size(limits.output),
        "build_time": write_duration(limits.build_ms),
    }
