"""The published documents: their types, their rounding and both versions of their names."""
