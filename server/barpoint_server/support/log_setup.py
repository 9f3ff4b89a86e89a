"""The referee's own log, on stderr: readable on a terminal, and JSON lines otherwise."""

import contextlib
import logging
import sys

import structlog


class _Stderr:
    """A logger that drops what it cannot write: a full disk must not stop play."""

    def write_line(self, line: str) -> None:
        with contextlib.suppress(OSError):
            # Looked up for each line, because a progress display replaces stderr while it shows.
            sys.stderr.write(line + "\n")
            sys.stderr.flush()

    debug = info = warning = error = critical = write_line


def configure_logs(level: int = logging.INFO) -> None:
    # A plain traceback, since a rich one would print local variables, and so secrets.
    renderers: list[structlog.typing.Processor] = (
        [
            structlog.processors.TimeStamper("%H:%M:%S", utc=False),
            structlog.dev.ConsoleRenderer(
                exception_formatter=structlog.dev.plain_traceback, repr_native_str=True
            ),
        ]
        if sys.stderr.isatty()
        else [
            structlog.processors.TimeStamper("iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer(),
        ]
    )
    structlog.configure(
        processors=[structlog.processors.add_log_level, *renderers],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),
    )
