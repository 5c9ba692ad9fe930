"""Whether a tree may be delivered."""
