"""Alembic runs this to migrate. The caller holds the lock and the transaction."""

from alembic import context

from barpoint_server.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
