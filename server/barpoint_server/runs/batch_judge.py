"""Judging batches of finished matches on a worker."""

import asyncio
from pathlib import Path

from barpoint.v1 import event_pb2
from barpoint_client.builtin import expert
from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError, replay
from barpoint_server.analysis.bot_judge import BotJudge
from barpoint_server.analysis.expert_judge import ExpertJudge
from barpoint_server.analysis.findings import findings_in
from barpoint_server.analysis.judge import Judge
from barpoint_server.bots.builds import prepare_or_raise
from barpoint_server.runs import shipping
from barpoint_server.scheduling.batch import Batch, Failure, Report
from barpoint_server.store.analysis import Finding


class BatchJudge:
    """It keeps its judge running, since all of a worker's batches have the same."""

    def __init__(self, log_dir: Path) -> None:
        self._log_dir = log_dir
        self._judge: Judge | None = None

    async def judge(self, batch: Batch) -> Report:
        report = Report()
        try:
            if self._judge is None:
                specs, report.missing = shipping.find_bots(batch)
                if report.missing:
                    return report
                (spec,) = await prepare_or_raise(specs, None, batch.digests, self._log_dir)
                self._judge = _judge_for(spec)
            # In a thread, since this worker's referee may have bots connected.
            report.findings = await asyncio.to_thread(_findings, batch, self._judge)
        except (InputError, LogError, OSError) as error:
            report.failures.append(Failure(str(error)))
        return report

    def close(self) -> None:
        if self._judge:
            self._judge.close()


def _judge_for(spec: BotSpec) -> Judge:
    return ExpertJudge() if spec.text == expert.NAME else BotJudge(spec)


def _findings(batch: Batch, judge: Judge) -> list[list[Finding]]:
    found = []
    for log in batch.to_judge:
        events = list(map(event_pb2.Event.FromString, log))
        if batch.with_errors:  # so it is not one that this run has just played
            replay(events, allow_imported=True)
        found.append(list(findings_in(events, judge, with_errors=batch.with_errors)))
    return found
