"""`barpoint match`."""

from typing import Annotated

from typer import Exit, Option

from barpoint.v1.tournament_pb2 import Limits, TournamentPlan
from barpoint_client.specs import Kind, read_bot, with_distinct_names
from barpoint_referee import limits
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.terms import Terms
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.tournament import plan as plans
from barpoint_server.bots.builds import entrant_of
from barpoint_server.cli import options, running
from barpoint_server.cli.display.output import note
from barpoint_server.files.book import read_book
from barpoint_server.files.judges import judge_of_luck
from barpoint_server.files.time_odds import named_clocks, set_clocks


def command(
    variant: options.Variant,
    first: options.Bot,
    second: options.Bot,
    matches: Annotated[
        int | None, Option(metavar="N", help="Seats alternate. [default: 1, or 2 if paired]")
    ] = None,
    concurrency: Annotated[int, Option(metavar="K", help="How many at once.")] = 1,
    points: Annotated[int, Option(metavar="N", help="Play each to N points; 0 is one game.")] = 0,
    rule: options.Rules = None,
    clock: Annotated[
        str | None,
        Option(metavar="C", help="move=5s, bank=60s,increment=1s or none. [default: move=10s]"),
    ] = None,
    clock_for: options.ClockFor = None,
    illegal_limit: Annotated[
        int, Option(metavar="N", help="Illegal answers to one decision that lose the match.")
    ] = limits.DEFAULT_ILLEGAL_LIMIT,
    max_decisions: Annotated[
        int, Option(metavar="N", help="A game is drawn after N decisions; 0 is no limit.")
    ] = limits.DEFAULT_MAX_DECISIONS,
    seed: Annotated[str | None, Option(metavar="S", help="Makes the run repeatable.")] = None,
    random_opening: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Random actions that open each game. "
            "[default: 0; 4 if paired with no dice and no book]",
        ),
    ] = None,
    openings: options.Openings = None,
    shuffle_openings: options.ShuffleOpenings = False,
    paired: Annotated[
        bool, Option("--paired", help="Play each set of dice, or each opening, from both seats.")
    ] = False,
    sprt: Annotated[
        str, Option(metavar="E0,E1", help="Stop once a lead of E0, or of E1, is ruled out.")
    ] = "",
    metric: Annotated[
        str,
        Option(metavar="NAME", help="What the verdict goes by: wins (in Elo) or points (a game)."),
    ] = "",
    luck: options.Luck = False,
    judge: options.Judge = None,
    name: Annotated[
        str, Option(metavar="NAME", help="Name the run, so that the same command carries it on.")
    ] = "",
    sandbox: options.Sandbox = False,
    memory: options.Memory = None,
    cores: options.Cores = None,
    cluster: options.Cluster = None,
    listen: options.RunListen = None,
    tls_cert: options.TlsCert = "",
    tls_key: options.TlsKey = "",
    insecure: options.Insecure = False,
    log_dir: options.LogDir = options.DEFAULT_LOG_DIR,
    db: options.Db = options.DEFAULT_DB,
    json: options.Json = False,
) -> None:
    made = make_variant(variant, options.read_rules(rule))
    specs = with_distinct_names([read_bot(first), read_bot(second)])
    for spec in specs:
        spec.check_variant(made.name)
    human = any(spec.kind is Kind.HUMAN for spec in specs)
    book = [] if openings is None else read_book(openings, made, note)
    if random_opening is None:
        random_opening = 0 if book else plans.usual_opening(made, paired=paired or bool(sprt))
    Terms(made, points, Clock(), illegal_limit, random_opening, max_decisions)  # checks them
    if matches is not None:
        limits.check_range(matches, "the number of matches", 1, plans.MOST_MATCHES)
    limits.check_range(concurrency, "the concurrency", 1, 1 if human else limits.CAPACITY)
    options.read_sandbox(sandbox, memory)  # checks them
    message = TournamentPlan(
        name=name and limits.check_name(name, "a run"),
        variant=made.name,
        rules=made.rules,
        bots=[entrant_of(spec, sandbox) for spec in specs],
        matches=matches or 0,
        points=points,
        clock=clock or ("none" if human else ""),
        illegal_limit=illegal_limit,
        random_opening=random_opening,
        max_decisions=max_decisions,
        openings=book,
        shuffle_openings=shuffle_openings,
        paired=paired,
        seed=seed,
        trusted=True,
        no_show=plans.NEVER,
        concurrency=concurrency,
        sprt=sprt,
        metric=metric,
        judge=judge_of_luck(luck, judge, made.name),
        sandbox=sandbox,
        limits=Limits(memory=memory) if memory else None,
    )
    set_clocks(message, named_clocks(clock_for or ()))
    plan = plans.read_plan(message)

    flags = options.RunFlags(
        cluster, listen, tls_cert, tls_key, insecure, log_dir, options.read_cores(cores)
    )
    flags.check()

    from barpoint_server.cli.host.location import Location

    raise Exit(running.play_and_report(plan, specs, flags, Location(db), json))
