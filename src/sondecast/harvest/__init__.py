"""From a feed's run, or local files, to ``Columns``: probe, plan, fetch, verify, convert."""
