"""Alembic runs this, inside the transaction that ``ContactsDatabase.migrate`` has begun."""

from alembic import context

from sondecast.contacts.database import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
