"""Coverage, recruiting and the upkeep of the taxonomy."""
