"""One local day of a published profile, as arrays. Charts and findings both start here."""
