"""The service: what runs when, on DBOS. The work itself is what the one-shot commands do.

``service`` runs a worker, ``status`` reads how things stand, and ``events`` carries news to any
web process. This module imports nothing, as job processes must not pay for DBOS.
"""
