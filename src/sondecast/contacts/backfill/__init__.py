"""Adding the weather of its hour, its terrain and its likely mechanism to each contact.

``records`` has what is stored. ``catalogue`` lists the sources, ``backlog`` knows what is still
owed, and ``answers`` keeps what comes. ``batch.run_batch`` does one source's work for one moment,
and both the service and ``contacts enrich`` call it.
"""
