"""Private copies of a commit, in which commands run as they would in the checkout."""

from shippies.workspace.lease import Workspace
from shippies.workspace.pool import Workspaces

__all__ = ["Workspace", "Workspaces"]
