"""The illumination model, shared by the ray tracer and the rasterizer."""
