"""A tournament's TOML file."""

import tomllib
from dataclasses import replace
from pathlib import Path

from barpoint.v1 import tournament_pb2
from barpoint_client.specs import BotSpec, read_spec
from barpoint_referee.tournament.plan import Plan, read_plan


def read_tournament_file(path: str) -> tuple[Plan, list[BotSpec]]:
    keys = tomllib.loads(Path(path).read_text("utf-8"))
    specs = [replace(read_spec(spec), name=name) for name, spec in keys.pop("bots").items()]
    bots = [tournament_pb2.Entrant(name=spec.name, spec=spec.text) for spec in specs]
    return read_plan(tournament_pb2.TournamentPlan(bots=bots, **keys)), specs
