"""Colours and pictures: reading, writing and comparing them. Nothing here imports Numba."""
