"""Alembic's scripts. Revisions are numbered, so that a newer one is known for what it is."""
