"""`match`."""

from typing import Annotated

from typer import Exit, Option

from barpoint_referee import limits
from barpoint_server.cli import options


def match(
    variant: options.Variant,
    first: options.Bot,
    second: options.Bot,
    matches: Annotated[int, Option(metavar="N", help="How many, with alternating seats.")] = 1,
    concurrency: Annotated[int, Option(metavar="K", help="How many at once.")] = 1,
    points: Annotated[int, Option(metavar="N", help="Play each to N points; 0 is one game.")] = 0,
    rule: options.Rules = None,
    clock: Annotated[
        str | None,
        Option(metavar="C", help="move=5s, bank=60s,increment=1s or none. [default: move=10s]"),
    ] = None,
    illegal_limit: Annotated[
        int, Option(metavar="N", help="Illegal answers to one decision that lose the match.")
    ] = 3,
    seed: Annotated[str | None, Option(metavar="S", help="Makes the run repeatable.")] = None,
    random_opening: Annotated[
        int, Option(metavar="N", help="Random actions that open each game.")
    ] = 0,
    listen: Annotated[
        str | None,
        Option(metavar="HOST:PORT", help="Where a remote bot connects. [default: 127.0.0.1:50051]"),
    ] = None,
    log_dir: options.LogDir = options.DEFAULT_LOG_DIR,
    db: options.Db = options.DEFAULT_DB,
    json: options.Json = False,
) -> None:
    """Play matches between two bots."""
    from barpoint_client.specs import Kind, read_bot, with_distinct_names
    from barpoint_referee.clock import read_clock
    from barpoint_referee.terms import Terms
    from barpoint_referee.variants import make_variant
    from barpoint_server.cli.running import run_series
    from barpoint_server.runs.series import Series

    made = make_variant(variant, options.read_rules(rule))
    one, other = with_distinct_names([read_bot(first), read_bot(second)])
    human = Kind.HUMAN in (one.kind, other.kind)
    terms = Terms(
        made,
        points,
        read_clock(clock or ("none" if human else "move=10s")),
        illegal_limit,
        random_opening,
    )
    limits.check_range(matches, "the number of matches", 1, 10**9)
    limits.check_range(concurrency, "the concurrency", 1, 1 if human else limits.CAPACITY)
    series = Series(terms, (one, other), matches, concurrency, seed)
    raise Exit(run_series(series, db, listen, log_dir, json))
