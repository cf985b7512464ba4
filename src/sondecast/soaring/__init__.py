"""From ``Columns`` to each launch's published profile."""
