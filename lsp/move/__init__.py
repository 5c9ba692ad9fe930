"""The `move` step: a module or package to a new name, or a top-level symbol to another module."""

from lsp.python.index import Index as Index
from shippies.plan.types import Move as Move
from shippies.tree import Change as Change
