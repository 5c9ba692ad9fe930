"""What runs when, and what the user sees."""
