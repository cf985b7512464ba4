"""Microwave propagation: what the air will do for each band."""
