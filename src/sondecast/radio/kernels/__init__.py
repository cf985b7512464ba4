"""The formulas of ``physics.radio``, fused for whole grids. A module's import loads its kernels."""
