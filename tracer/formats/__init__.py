"""Scene files, and the formats of other tools."""
