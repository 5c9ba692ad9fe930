"""Django names a model's table and migrations after its app's label: by default, the folder."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from lsp.python.index import Index
from lsp.python.layout import Layout
from lsp.python.scopes import Scope
from shippies.scope import directory, lineage
from shippies.tree import Finding

MODEL = re.compile(r"django\.(?:db\.models(?:\.base)?\.Model|contrib\..*\.(?:Model|Abstract\w+))")
LABEL = re.compile(rb"\n\s+label *[:=]")


def relabelled(
    index: Index, moved: Iterable[Scope], new: str, folder_after: Callable[[str], str]
) -> Iterator[Finding]:
    """The first model among the definitions that get another label by going to the file `new`."""
    for cls in (scope for scope in moved if scope.is_class):
        app = _app(index.layout, cls.module.path)
        if (
            app
            and not _keeps_label(index, app, folder_after(app), new)
            and _takes_label(index, cls)
        ):
            label = posixpath.basename(app)
            message = (
                f"Django may give {cls.name} another app label than {label}, and another table"
            )
            yield cls.module.finding(cls.node, message)
            return


def _app(layout: Layout, path: str) -> str | None:
    folders = lineage(directory(path))
    return next(
        (f for f in folders if any(layout.exists(f"{f}/{m}") for m in ("apps", "models"))), None
    )


def _keeps_label(index: Index, app: str, app_after: str, new: str) -> bool:
    is_declared = LABEL.search(index.project.data.get(f"{app}/apps.py", b""))
    keeps_name = posixpath.basename(app_after) == posixpath.basename(app)
    return new.startswith(f"{app_after}/") and bool(is_declared or keeps_name)


def _takes_label(index: Index, cls: Scope) -> bool:
    is_model = any(map(MODEL.fullmatch, index.classes.foreign_bases(cls)))
    return is_model and not re.search(r"\b(app_label|abstract) = ", cls.module.code(cls.node))
