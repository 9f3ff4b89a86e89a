"""The sample bots in Go, TypeScript, Rust and Java."""

import pytest

from barpoint_referee.rules.variants import VARIANTS
from tests.support.samples import SAMPLES, sample_spec


@pytest.mark.parametrize("language", SAMPLES)
def test_a_sample_passes_every_step_of_check(shell, language):
    steps = shell.json("check", sample_spec(language))["steps"]
    assert {step["status"] for step in steps} == {"passed"}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("languages", [("go", "rust"), ("java", "typescript")], ids="-".join)
def test_samples_that_play_alike_finish_their_games_against_each_other(shell, languages, variant):
    played = shell.json("match", variant, *map(sample_spec, languages), "--matches", 2)
    assert played["endings"] == {"normal": 2}
    assert not any("refused" in event for event in shell.events())
    assert shell.json("verify")["matches"] == 2
