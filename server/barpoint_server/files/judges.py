"""A judge, as a flag or a tournament's file names it."""

from barpoint.v1.tournament_pb2 import Entrant
from barpoint_client.builtin import expert
from barpoint_client.specs import BotSpec, Kind, read_bot
from barpoint_referee.errors import InputError
from barpoint_server.bots.builds import entrant_of


def read_judge(text: str | None) -> BotSpec:
    """With none named, it is `expert`."""
    spec = read_bot(expert.NAME if text is None else text)
    if spec.kind in (Kind.RANDOM, Kind.GREEDY, Kind.SEARCH, Kind.HUMAN, Kind.REMOTE):
        raise InputError(
            f"{spec.text} cannot judge: name expert, gnubg, or a bot that gives its values"
        )
    return spec


def judge_of_luck(luck: bool, text: str | None, variant: str) -> Entrant | None:
    """The one that a run is to have, if any, as its plan lists it."""
    if not luck:
        if text is not None:
            raise InputError(
                "a judge is for taking the luck out: add --luck, or luck = true in a file"
            )
        return None
    spec = read_judge(text)
    spec.check_variant(variant)
    return entrant_of(spec, sandboxed=False)
