"""The book's ray tracer, on packets of 16 rays."""
