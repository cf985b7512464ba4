"""Will my path open? The ground, the stations and the forecast, made into one document."""
