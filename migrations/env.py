"""Runs on the connection, and under the lock, that trial_ledger.storage.migrate hands it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
with context.begin_transaction():
    context.run_migrations()
