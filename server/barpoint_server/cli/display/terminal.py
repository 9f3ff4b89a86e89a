"""Boards on a terminal: played forward by themselves, or stepped through with the keyboard."""

import contextlib
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

import typer
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from barpoint_referee.text.board import MARKS
from barpoint_referee.text.narration import describe_start, printable
from barpoint_server.files.scenes import Scene

_RECENT_LINES = 5
_COLOURS = ("bold cyan", "bold yellow")
_KEYS = "→ next   ← back   ↓ ↑ ten   g start   G end   q quit"
_QUIT = ("q", "Q", "\x04")
_FAR = 10**9
_STEPS = {
    **dict.fromkeys(("\x1b[C", "\x1bOC", "\xe0M", "l", "n", " ", "\r", "\n"), 1),
    **dict.fromkeys(("\x1b[D", "\x1bOD", "\xe0K", "h", "p", "b", "\x7f"), -1),
    **dict.fromkeys(("\x1b[B", "\x1bOB", "\xe0P", "j", "\x1b[6~"), 10),
    **dict.fromkeys(("\x1b[A", "\x1bOA", "\xe0H", "k", "\x1b[5~"), -10),
    **dict.fromkeys(("\x1b[F", "\x1bOF", "\x1b[4~", "G"), _FAR),
    **dict.fromkeys(("\x1b[H", "\x1bOH", "\x1b[1~", "g"), -_FAR),
}


def is_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def animate(scenes: Iterable[Scene], seconds_per_move: float = 0) -> None:
    """Redraw the board in place as the scenes come."""
    recent: deque[Scene] = deque(maxlen=_RECENT_LINES)
    with Live(console=Console(), auto_refresh=False) as live:
        for scene in scenes:
            recent.append(scene)
            live.update(_picture(recent), refresh=True)
            if scene.moved:
                time.sleep(seconds_per_move)


def step_through(scenes: Sequence[Scene], start_seq: int | None) -> None:
    """Show one scene at a time, from `start_seq` or else from the first board."""
    at = start_seq - 1 if start_seq else next((n for n, s in enumerate(scenes) if s.moved), 0)
    with _keyboard() as read_keys, Live(console=Console(), auto_refresh=False, screen=True) as live:
        while True:
            footer = scenes[at].position_lines(_seat_to_act(scenes, at))
            footer.append(f"event {at + 1} of {len(scenes)}   {_KEYS}")
            recent = scenes[max(0, at + 1 - _RECENT_LINES) : at + 1]
            live.update(_picture(recent, footer), refresh=True)
            keys = read_keys() or "q"
            while keys:  # a held key arrives several at a time
                key = next((known for known in _STEPS if keys.startswith(known)), keys[0])
                if keys == "\x1b" or key in _QUIT:
                    return
                at = min(max(at + _STEPS.get(key, 0), 0), len(scenes) - 1)
                keys = keys[len(key) :]


@contextlib.contextmanager
def _keyboard() -> Iterator[Callable[[], str]]:
    """A function that waits for keys. Those pressed during a redraw are neither lost nor echoed."""
    if sys.platform == "win32":
        yield typer.getchar
        return
    import termios
    import tty

    keyboard = sys.stdin.fileno()
    settings = termios.tcgetattr(keyboard)
    tty.setcbreak(keyboard)
    try:
        yield lambda: os.read(keyboard, 4096).decode(errors="ignore")
    finally:
        termios.tcsetattr(keyboard, termios.TCSADRAIN, settings)


def _seat_to_act(scenes: Sequence[Scene], at: int) -> int:
    """The seat of the first turn after this scene; where the log has none, seat 0."""
    for scene in scenes[at + 1 :]:
        kind = scene.event.WhichOneof("kind")
        if kind in ("acted", "passed", "refused"):
            return int(getattr(scene.event, kind).seat)
        if kind == "game_ended":
            break
    return 0


def _picture(recent: Sequence[Scene], footer: Sequence[str] = ()) -> Group:
    scene = recent[-1]
    rows = scene.board()
    if rows and footer:  # the ID goes beside the board: 24 lines leave no room under it
        rows[0] = "    ".join([rows[0], *scene.id_lines()])
    board = Text("\n".join(rows))
    for mark, colour in zip(MARKS, _COLOURS, strict=True):
        board.highlight_regex(rf"(?<= ){mark}{{1,2}}(?= )", colour)
    title = f"{printable(scene.event.match_id)}  {describe_start(scene.started)}"
    lines = [Text(title, "bold"), board]
    console = Console()
    room = console.height - len(scene.board()) - len(footer) - 1
    latest = Text(scene.line).wrap(console, console.width)[: max(room, 1)]
    earlier = [Text(each.line, "dim") for each in list(recent)[:-1]]
    lines += [*earlier, *latest][-max(room, 1) :]
    lines += [Text(line, "dim") for line in footer]
    for line in lines:
        line.no_wrap, line.overflow = True, "ellipsis"
    return Group(*lines)
