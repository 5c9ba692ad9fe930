"""What an `optimize` step adds to a task: a study before the edit, and a proof after it."""
