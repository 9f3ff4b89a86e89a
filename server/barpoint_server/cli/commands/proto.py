"""`barpoint proto`."""

import os
import shlex
from importlib import resources
from pathlib import Path
from typing import Annotated

from typer import Argument

from barpoint_referee.errors import InputError, quoted

_NEXT_STEPS = """\
Wrote {count} .proto files in {folder}.
This makes the messages for Python. For another language, change --python_out.
For the services too, add your language's gRPC plugin.

  {protoc}"""


def command(
    folder: Annotated[str, Argument(metavar="FOLDER", help="Where barpoint/v1/*.proto go.")],
) -> None:
    root = Path(os.path.expanduser(folder))  # noqa: PTH111  # Path's can raise
    package = root / "barpoint" / "v1"  # as the files import one another
    files = [f for f in resources.files("barpoint.v1").iterdir() if f.name.endswith(".proto")]
    try:
        package.mkdir(parents=True, exist_ok=True)
        for file in files:
            (package / file.name).write_bytes(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write to {quoted(str(package), 200)}: {error.strerror}") from None
    shown = shlex.quote(str(package))
    print(_NEXT_STEPS.format(count=len(files), folder=shown, protoc=_protoc_line(str(root))))


def _protoc_line(root: str) -> str:
    # protoc takes an argument that starts with - for an option, and with @ for a file of options.
    word = shlex.quote(f"./{root}" if root.startswith(("-", "@")) else root)
    if ":" in root or "=" in root:  # it splits its paths at these
        return f"cd {word} && {_protoc_line('.')}"
    return f"protoc -I {word} --python_out={word} {word}/barpoint/v1/*.proto"
