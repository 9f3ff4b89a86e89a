"""`list` and `watch`."""

from typing import Annotated

from typer import Argument, Option

from barpoint_server.cli import options


def list_matches(
    bot: options.OfBot = "",
    tournament: options.OfTournament = "",
    variant: Annotated[str, Option(metavar="NAME", help="Only this variant's matches.")] = "",
    unfinished: Annotated[bool, Option("--unfinished", help="Only unfinished matches.")] = False,
    limit: Annotated[int, Option(min=1, metavar="N", help="The most to list.")] = 50,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
    json: options.Json = False,
) -> None:
    """List matches, newest first."""
    from barpoint_referee.rules.variants import make_variant
    from barpoint_referee.text.json_form import to_dict
    from barpoint_referee.text.narration import describe_end
    from barpoint_server.cli.display.output import note, print_json, table
    from barpoint_server.cli.sources import locate, open_source
    from barpoint_server.store.reader import Selection

    variant = variant and make_variant(variant).name
    with open_source(locate(db, server, token, ca)) as source:
        selection = Selection(bot, variant, tournament, 0 if unfinished else None)
        found = source.newest(selection, limit + 1)
    if json:
        print_json({"matches": [to_dict(match) for match in found[:limit]]})
    elif found:
        rows = [
            (
                m.match_id,
                m.started_at.ToJsonString()[:19].replace("T", " "),
                m.started.variant,
                " v ".join(m.started.bots),
                describe_end(m.started.bots, m.ended) if m.HasField("ended") else "unfinished",
            )
            for m in found[:limit]
        ]
        print(
            *table(("Match", "Started (UTC)", "Variant", "Bots", "Result"), rows, "<<<<<"), sep="\n"
        )
    else:
        note("No matches. Play some with `barpoint match`, or loosen the filters.")
    if len(found) > limit:
        note(f"These are the newest {limit}. For more, raise --limit.")


def watch(
    match: Annotated[str | None, Argument(metavar="MATCH", help=options.MATCH_HELP)] = None,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
    json: Annotated[bool, Option("--json", help="Print each event as a line of JSON.")] = False,
) -> None:
    """Follow a match as it is played. Without one, show each match's start and end."""
    from barpoint_referee.text.json_form import to_dict, to_line
    from barpoint_referee.text.narration import describe
    from barpoint_server.cli.display import terminal
    from barpoint_server.cli.sources import locate, open_source
    from barpoint_server.files.scenes import scenes, write_text

    with open_source(locate(db, server, token, ca)) as source:
        if match is None:
            for event, brief in source.follow_all():
                words = f"{event.match_id}  {describe(event, brief.started)}"
                print(to_line(to_dict(event)) if json else words, flush=True)
        elif json:
            for event in source.follow(match):
                print(to_line(to_dict(event)), flush=True)
        elif terminal.is_terminal():
            terminal.animate(scenes(source.follow(match)))
        else:
            for line in write_text(source.follow(match)):
                print(line, flush=True)
