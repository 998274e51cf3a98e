"""The book's rasterizer."""
