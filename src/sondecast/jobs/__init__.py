"""The service: it runs the work of the one-shot commands on a schedule, as jobs on DBOS.

``service`` runs a ``worker``, which takes jobs from the ``store`` and runs them in ``processes``.
Their ``notices`` are kept as ``events``, and ``status`` reads how things stand. This module imports
nothing, so that a job process does not pay for importing DBOS.
"""
