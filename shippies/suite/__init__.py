"""Runs a project's tests on a commit, and reports the facts. Judging them is the gate's job."""

from shippies.suite.runner import Progress, Suite

__all__ = ["Progress", "Suite"]
