"""The facts, with no model: plans, trees, workspaces, test results and guards."""
