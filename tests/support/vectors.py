"""Worked positions from a separate implementation of the rules, kept outside the project."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "vectors"


def vector_file(variant):
    """The path of a variant's vectors. Skips the calling test if they are not there."""
    path = FOLDER / f"{variant}.jsonl"
    if not path.is_file():
        pytest.skip(f"the rule vectors are not in ../shared/vectors/{path.name}")
    return path


def read_vectors(variant):
    """Every line of a variant's vectors, with its `rules` present and their values as text."""
    vectors = [json.loads(line) for line in vector_file(variant).read_text().splitlines()]
    assert vectors, f"the file of {variant} vectors is empty"
    for vector in vectors:
        vector["rules"] = {key: str(value) for key, value in vector.get("rules", {}).items()}
    return vectors
