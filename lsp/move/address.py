"""Where a module is or will be, and how an import statement names it."""

import ast
import keyword
import posixpath
import sys
from dataclasses import dataclass

from lsp.python.layout import Layout, ModuleRef, base_of, below
from lsp.python.resolve import Resolver, Value
from shippies.errors import Absent, Rejected, did_you_mean
from shippies.imports.names import Import
from shippies.scope import directory, lineage


@dataclass(frozen=True)
class Address:
    """A module's dotted name, and its path less `.py` or `/__init__.py`."""

    dotted: str
    base: str

    @classmethod
    def of(cls, layout: Layout, base: str) -> "Address":
        return cls(layout.names(base)[0], base)

    @property
    def leaf(self) -> str:
        return self.dotted.rpartition(".")[2]

    @property
    def top(self) -> str:
        return self.dotted.partition(".")[0]

    @property
    def parent(self) -> "Address":
        """Its dotted name is empty above a top-level module."""
        return Address(self.dotted.rpartition(".")[0], directory(self.base))

    @property
    def root(self) -> str:
        return list(lineage(self.base))[self.dotted.count(".") + 1]

    @property
    def outermost(self) -> "Address":
        return Address(self.top, below(self.root, self.top))

    @property
    def folders_above(self) -> list[str]:
        """Those of its packages, the nearest first."""
        return list(lineage(self.base))[1 : self.dotted.count(".") + 1]

    def holds(self, base: str) -> bool:
        return base == self.base or base.startswith(f"{self.base}/")

    def is_named_by(self, value: Value | None) -> bool:
        return isinstance(value, ModuleRef) and self.base in value.bases

    def written(self, path: str, relative: bool) -> str:
        """What follows `from` in the file `path`. Only a package's own files can be relative."""
        folder = directory(path)
        if not relative or not self.outermost.holds(folder):
            return self.dotted
        shared = posixpath.commonpath([folder, self.base])
        dots = "." * (1 + folder[len(shared) :].count("/"))
        return dots + self.base[len(shared) + 1 :].replace("/", ".")

    def importing(self, path: str, relative: bool, alias: str = "") -> Import:
        """The import that binds it by its last name, or by `alias`."""
        source = self.parent.written(path, relative) if self.parent.dotted else ""
        return Import(source, self.leaf, alias)


def source_of(layout: Layout, path: str, statement: ast.ImportFrom) -> Address:
    """What a relative import names. That may be compiled or generated, and so not in the tree."""
    found = layout.source(path, statement)
    folder = [*lineage(directory(path))][: statement.level][-1]
    base = below(folder, *filter(None, (statement.module or "").split(".")))
    return Address.of(layout, found.bases[0] if found and base not in found.bases else base)


def existing(layout: Layout, name: str) -> Address:
    """The module that a plan names: by its dotted name or, if that is ambiguous, by its path."""
    if name in layout.sources or ("/" in name and name in layout.folders):
        return Address.of(layout, base_of(name) if name in layout.sources else name)
    found = layout.find(name) if name.replace(".", "_").isidentifier() else None
    bases = found.bases if found else ()
    if not bases:
        known = map(layout.name, layout.sources)
        raise Absent(f"There is no module {name!r}.{did_you_mean(name, known)}")
    if len(places := layout.homonyms(name) or bases) > 1:
        raise Rejected(f"{name} is in {' and '.join(places)}. Name one of them by its path.")
    return Address(name, bases[0])


def destination(layout: Layout, dotted: str, origin: Address) -> Address:
    """Under the deepest package that exists already, else under the origin's source root."""
    parts = dotted.split(".")
    if not all(part.isidentifier() and not keyword.iskeyword(part) for part in parts):
        raise Rejected(f"{dotted!r} is not a module's dotted name, such as 'shop.billing'.")
    if parts[-1] == "__init__":
        raise Rejected(f"Name the package itself, not {dotted!r}.")
    for count in range(len(parts), 0, -1):
        if found := layout.find(".".join(parts[:count]), origin.base):
            base = min(found.bases, key=lambda base: not base.startswith(f"{origin.root}/"))
            return Address(dotted, below(base, *parts[count:]))
    if parts[0] in sys.stdlib_module_names:
        raise Rejected(f"{parts[0]} is a module of the standard library. Choose another name.")
    return Address(dotted, below(origin.root, *parts))


def require_reachable(resolver: Resolver, new: Address, leaving: Address | None = None) -> None:
    """Nothing but packages may lie on the way to `new`, and no variable may hide one of them."""
    layout, step = resolver.layout, new
    while step.dotted:
        files = layout.files(ModuleRef((step.base,)))
        is_leaving = bool(leaving and leaving.base == step.base)
        if step != new and files and step.base not in layout.packages and not is_leaving:
            raise Rejected(f"{files[0]} is no package, so it cannot hold {new.dotted}.")
        if step.base in resolver.project.tree:
            raise Rejected(f"The file {step.base} is in the way of {new.dotted}.")
        hider = resolver.variable(ModuleRef((step.parent.base,)), step.leaf)
        is_new = step.parent.dotted and not layout.exists(step.base)
        meant = ModuleRef((leaving.base,)) if leaving else None
        if is_new and hider and resolver.follow(hider) != meant:
            place = getattr(hider, "place", step.parent.base)
            raise Rejected(f"{place}: {step.dotted} is already taken. Choose another name.")
        step = step.parent
