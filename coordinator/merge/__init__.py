"""From the groups' work to one gated tree."""
