"""What was measured: radar, soundings, airports and satellites."""
