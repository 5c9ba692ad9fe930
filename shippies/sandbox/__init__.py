"""Confining a command: with bubblewrap, else with Landlock, else not at all."""

from shippies.sandbox.policy import Access, Isolation, Trust

__all__ = ["Access", "Isolation", "Trust"]
