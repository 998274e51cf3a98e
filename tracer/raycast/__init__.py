"""A 2.5D ray caster over signed distance fields."""
