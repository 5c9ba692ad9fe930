"""Point a Python's imports from the checkout to the workspace, where no mount can do it.

This runs under the project's interpreter, after its `.pth` files, in every process that inherits
PYTHONPATH. It must work on any Python 3 that a project may have.
"""

import os
import sys

CHECKOUT = os.environ.get("SHIPPIES_CHECKOUT", "")
WORKSPACE = os.environ.get("SHIPPIES_WORKSPACE", "")


def is_under(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def moved(path: str) -> str:
    real, prefix = os.path.realpath(path), os.path.realpath(sys.prefix)
    in_environment = is_under(prefix, CHECKOUT) and is_under(real, prefix)
    if not os.path.isabs(path) or in_environment or is_under(real, WORKSPACE):
        return path
    return WORKSPACE + real[len(CHECKOUT) :] if is_under(real, CHECKOUT) else path


def redirect() -> None:
    sys.path[:] = map(moved, sys.path)
    # The finders that setuptools and the `editables` package install.
    modules = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
    for owner in modules + list(sys.meta_path):
        for attribute in ("MAPPING", "NAMESPACES", "_redirections"):
            table = getattr(owner, attribute, {})
            for name, to in table.items():
                table[name] = list(map(moved, to)) if isinstance(to, list) else moved(to)


def chain() -> None:
    """Import the `sitecustomize` that this one hides."""
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    if CHECKOUT and WORKSPACE:
        redirect()
    chain()
