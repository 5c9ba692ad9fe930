"""Copied as `sitecustomize.py`, so that every Python process of the tests starts here."""

import os
import sys

if sys.version_info >= (3, 8):  # noqa: UP036  # A test may start any Python.
    __import__("_shippies_probe.loading")

# Step aside, so that the path is the project's own and its own `sitecustomize` still runs.
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
_ours = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if "sitecustomize" not in str(error):
        raise
    sys.modules["sitecustomize"] = _ours
