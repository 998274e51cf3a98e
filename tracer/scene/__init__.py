"""What a scene is made of: validated, immutable values. Nothing here imports Numba."""
