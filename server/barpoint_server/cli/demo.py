"""`demo`."""

from barpoint_server.cli import options


def demo(
    log_dir: options.LogDir = options.DEFAULT_LOG_DIR, db: options.Db = options.DEFAULT_DB
) -> None:
    """Watch two bots play one game of each variant, over gRPC."""
    from barpoint_server.cli.showcase import show_each_variant

    show_each_variant(db, log_dir)
