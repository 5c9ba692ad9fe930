"""The `move` step: a module or package to a new name, or a top-level symbol to another module."""

from lsp.python.project import Project
from shippies.plan.types import Move
from shippies.tree import Change


def move(step: Move, project: Project) -> Change:
    if step.module:
        from lsp.move.module import move_module

        return move_module(step, project)
    from lsp.move.symbol import move_symbol

    return move_symbol(step, project)
