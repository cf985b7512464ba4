"""``physics.radio`` again, fused for whole grids. Importing a module here loads or compiles it.

Numba's cache would not notice a change to a constant of the physics, so those come as arguments.
"""
