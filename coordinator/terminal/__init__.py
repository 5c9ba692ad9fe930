"""What the user reads in a terminal."""
