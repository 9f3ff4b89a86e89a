"""The numbers that a watcher is given, and hands back to go on from where it was."""

from barpoint_referee.errors import InputError, quoted


def read_cursor(text: str, what: str) -> int:
    """The number inside a page token or a cursor; 0 for an empty one."""
    if text and not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise not_a_cursor(text, what)
    return int(text or 0)


def not_a_cursor(text: str, what: str) -> InputError:
    return InputError(f"{quoted(text)} is not a {what} that this referee gave out")
