"""Runs a project's tests on a commit, and reports the facts. Judging them is the gate's job."""

from shippies.suite.run import Progress
from shippies.suite.runner import Suite

__all__ = ["Progress", "Suite"]
