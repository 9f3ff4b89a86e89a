"""`barpoint bot`."""

from typing import Annotated

from typer import Exit, Option

from barpoint_client.channel import Endpoint
from barpoint_client.connection import make_seek
from barpoint_client.specs import Kind, read_bot
from barpoint_referee.errors import InputError
from barpoint_server.bots.connect import connect_bot
from barpoint_server.cli import options


def command(
    bot: options.BotToStart,
    server: options.Server = None,
    name: Annotated[str | None, Option(metavar="NAME", help="Its name. [BARPOINT_NAME]")] = None,
    capacity: Annotated[int, Option(metavar="K", help="Matches at once.")] = 1,
    seek: Annotated[
        str | None, Option(metavar="VARIANT", help="Ask for matches, play them, and exit.")
    ] = None,
    against: Annotated[
        str, Option(metavar="NAME", help="random, greedy, search, or a bot that seeks too.")
    ] = "",
    matches: Annotated[
        int | None, Option(metavar="N", help="How many to seek. [default: 1]")
    ] = None,
    random_opening: Annotated[
        int, Option(metavar="N", help="Seek games that open with N random actions.")
    ] = 0,
    token: options.Token = None,
    ca: options.Ca = None,
) -> None:
    if seek is None and (against or matches is not None):
        raise InputError("--against and --matches go with --seek VARIANT")
    if seek is None and random_opening:
        raise InputError("--random-opening goes with --seek VARIANT")
    count = 1 if matches is None else matches
    sought = make_seek(seek, against, count, random_opening) if seek else None
    spec, endpoint = read_bot(bot), Endpoint.find(server, token, ca)
    if spec.kind is Kind.FOLDER:
        from barpoint_server.bots.builds import prepare_alone  # slow to import

        spec = prepare_alone(spec)
    raise Exit(connect_bot(spec, endpoint, name, capacity, sought))
