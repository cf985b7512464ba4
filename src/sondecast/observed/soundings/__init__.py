"""Radiosonde ascents, read from files or from the Iowa Environmental Mesonet's archive."""
