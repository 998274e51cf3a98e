"""The interactive viewer. Only `window` and what it imports need a display."""
