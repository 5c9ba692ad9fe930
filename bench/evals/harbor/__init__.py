"""Harbor's side of the evals. `agent` and `standin` run in its environment, `verify` in a task."""

VERSION = "0.26.0"
"""Harbor's API moves, so only this release is supported."""
ARGUMENTS = "SHIPPIES_ARGUMENTS"
"""The variable in which a task may give our command's arguments."""
REVIEW = "/logs/artifacts/review.txt"
"""An agent writes this file to say that it could not do the task."""
