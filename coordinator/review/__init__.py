"""Reviewing a run: what there is to read, and the decisions, for the page and the terminal."""
