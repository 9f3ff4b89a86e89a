"""The function that Dask calls.

It travels as code, and its arguments are plain values. So the scheduler needs no Barpoint, and a
worker with another version, or with none, can still say so.
"""


def play_batch(version: str, batch: bytes) -> tuple[str, str | None, bytes]:
    """The worker's name, its version of Barpoint, and the report if that version is right."""
    from distributed import get_worker

    name = str(get_worker().name)
    try:
        from barpoint_referee.version import __version__
    except ImportError:
        return name, None, b""
    if __version__ != version:
        return name, __version__, b""
    from barpoint_server.runs.dask_worker import referee_batch

    return name, __version__, referee_batch(batch)
