"""Read radio contacts from logs, keep them, and explain them by the weather of their hour.

Whatever writes to a ``database.ContactsDatabase`` calls ``migrate()`` first. Whatever only reads
asks ``exists()``. ``database`` has the schema in SQLAlchemy Core, and ``migrations/`` in Alembic:

- ``CONTACTS`` has a row for each contact of a station, and ``contact.Contact`` is one, typed. The
  station that kept the log is ``station``, and the one it worked is ``call``. ``distance_km`` is
  null where either end has no position. When the other station's log has the contact too, the two
  rows name each other in ``twin_id``.
- ``LOGS`` has a row for each file, and ``ENTRIES`` what that file says of each contact, as JSON. A
  contact is its entries merged, and goes with the last of them. An entry's ``inherited`` is a
  contact from before entries were kept, with whatever other logs had added to it.
- ``LOGBOOK`` has one row: a ``revision`` that every writer changes, and whether the findings are a
  rehearsal's.
- ``FINDINGS`` has what backfill has learnt: at most one row for each contact and source. No row
  means not asked yet. Whoever writes the ``mechanism`` finding also sets the contact's
  ``mechanism`` and ``confidence``, which are there to be filtered by.

An import that changes the time, band or position of a contact deletes what backfill found for it.
"""
