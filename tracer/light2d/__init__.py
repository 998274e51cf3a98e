"""2D lights and shadows."""
