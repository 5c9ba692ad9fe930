"""What is checked of a change by a model or an agent. Guards read trees, so they hold for any editor."""
