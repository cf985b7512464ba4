"""The formulas of ``physics.radio``, fused for whole grids. Importing a module loads its kernels.

Numba's cache would not notice a change to a constant of the physics, so those come as arguments.
"""
