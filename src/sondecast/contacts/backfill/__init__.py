"""Add the weather of its hour, its terrain and its likely mechanism to each contact.

``backlog`` lists the sources and knows what is still owed. ``batch.run_batch`` asks one source
about one moment's contacts, for both the service and ``contacts enrich``. ``answers`` stores what
comes, in the shapes of ``records``. Each source's module has a ``prepare`` function.
"""
