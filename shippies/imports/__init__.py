"""Adding and dropping Python imports in the file's own style, whichever Python it is for."""

from shippies.imports.add import add_imports
from shippies.imports.drop import drop_unused_imports

__all__ = ["add_imports", "drop_unused_imports"]
