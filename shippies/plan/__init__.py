"""Plans: their types, and how they are read."""
