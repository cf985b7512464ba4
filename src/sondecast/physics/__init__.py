"""Pure functions of arrays: no I/O, and each formula cited."""
