"""Formats that hold atoms, particles or points."""
