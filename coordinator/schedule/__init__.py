"""From steps to groups, and from groups to their work."""
