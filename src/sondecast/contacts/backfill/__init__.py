"""Adding the weather of its hour, its terrain and its likely mechanism to each contact.

``records`` has what is stored. ``catalogue`` lists the sources, ``ledger`` knows what is still
owed and keeps the answers, and ``batch.run_batch`` does one source's work for one span of time:
the service and ``contacts enrich`` both call it.
"""
