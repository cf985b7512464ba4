"""Turn a feed's run, or local files, into ``Columns``: probe, plan, fetch, verify, convert."""
