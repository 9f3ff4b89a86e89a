"""`barpoint new`."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from barpoint_client.specs import Kind
from barpoint_server.files.starter_bots import LANGUAGES, read_language, write_starter

_NEXT_STEPS = """\
Wrote {files} in {folder}.
Play the bot, test it, and then change its function `worth`:

  barpoint match grasshopper {folder} random
  barpoint check {folder}"""


def command(
    language: Annotated[str, Argument(metavar="LANGUAGE", help=f"One of {', '.join(LANGUAGES)}.")],
    folder: Annotated[str, Argument(metavar="FOLDER", help="A new or empty folder.")],
) -> None:
    path = Path(os.path.expanduser(folder))  # noqa: PTH111  # Path's can raise
    names = write_starter(read_language(language), path)
    print(_NEXT_STEPS.format(files=", ".join(names), folder=shlex.quote(_as_bot(path))))


def _as_bot(folder: Path) -> str:
    """The path, written so that it is not taken for an option, a NAME= or another kind of bot."""
    text = str(folder)
    plain = re.fullmatch(r"[\w.][^=:]*", text) and text.upper() not in Kind.__members__
    return text if plain or folder.is_absolute() else f"./{text}"
