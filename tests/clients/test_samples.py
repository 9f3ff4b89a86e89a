"""The sample bots in Go, TypeScript, Rust and Java."""

import contextlib

import pytest

from barpoint.v1.game_pb2 import ENDING_NORMAL
from barpoint_client.specs import read_bot
from barpoint_referee.match.clock import DEFAULT_CLOCK
from barpoint_referee.rules.variants import VARIANTS
from barpoint_server.check.checking import check_bot
from tests.support.host import Host
from tests.support.samples import SAMPLES, sample_command, sample_spec

pytestmark = pytest.mark.samples


@pytest.mark.parametrize("language", SAMPLES)
def test_a_sample_passes_every_step_of_check(language):
    variant = "acey-deucey"  # it has the largest prompts, and the samples play all variants alike
    findings = list(check_bot(read_bot(sample_spec(language)), variant, DEFAULT_CLOCK))
    assert {finding.status for finding in findings} == {"passed"}, findings


@pytest.mark.parametrize("languages", [("go", "rust"), ("java", "typescript")], ids="-".join)
def test_samples_that_play_alike_finish_each_variant_against_each_other(shell, languages):
    with contextlib.closing(Host(shell)) as host:
        for language in languages:
            there = {"BARPOINT_SERVER": host.address, "BARPOINT_NAME": language}
            shell.start_program(*sample_command(language), env=there)
        for variant in VARIANTS:
            log = list(host.watch(host.create(languages, variant=variant, seed="1").match_id))
            assert log[-1].match_ended.ending == ENDING_NORMAL, variant
            assert not any(event.HasField("refused") for event in log), variant
    assert shell.json("verify")["matches"] == len(VARIANTS)
