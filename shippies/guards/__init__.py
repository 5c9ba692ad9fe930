"""Checks on a change by a model or an agent. They read trees, so they hold for any editor."""
