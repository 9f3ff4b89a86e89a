"""The bots that have tokens."""

from collections.abc import Collection

from barpoint_server.store.database import Database


class Entrants:
    def __init__(self, database: Database) -> None:
        self._database = database

    def check_tokens(self, names: Collection[str]) -> None:
        """Raise InputError, with the command that mends it, unless each name has been added."""


def check_tokens(names: Collection[str], added: Collection[str]) -> None:
    """The same, given the names that have been added."""
