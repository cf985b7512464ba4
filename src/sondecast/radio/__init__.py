"""Microwave propagation: the map of band scores, conditions at a place, storms, and paths."""
