"""Formats that hold surfaces."""
