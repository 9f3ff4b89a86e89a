"""`barpoint list`."""

from typing import Annotated

from typer import Option

from barpoint_referee.rules.variants import make_variant
from barpoint_referee.text.json_form import to_dict
from barpoint_referee.text.narration import describe_end
from barpoint_server.cli import options
from barpoint_server.cli.display.output import note, print_json, table
from barpoint_server.cli.host.location import locate
from barpoint_server.store.reader import Selection


def command(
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
    variant = variant and make_variant(variant).name
    with locate(db, server, token, ca).open() as host:
        selection = Selection(bot, variant, tournament, 0 if unfinished else None)
        found = host.newest(selection, limit + 1)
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
