"""Which files a module's move takes, and where to."""

from dataclasses import dataclass

from lsp.move.address import Address, destination, existing, require_reachable
from lsp.python.layout import SUFFIXES, Layout, ModuleRef, base_of
from lsp.python.resolve import Resolver, Value
from shippies.errors import Rejected
from shippies.plan.types import Move


@dataclass(frozen=True)
class Route:
    old: Address
    new: Address
    files: dict[str, str]
    """The new path of each file that moves."""

    @property
    def keeps_package(self) -> bool:
        return self.old.parent.dotted == self.new.parent.dotted

    def is_moved(self, value: Value | None) -> bool:
        """Whether it is the module itself, in its source or in a stub kept elsewhere."""
        return isinstance(value, ModuleRef) and value.bases == (self.old.base,)

    def path(self, path: str) -> str:
        return self.files.get(path, path)

    def renamed(self, dotted: str) -> str:
        """The new name for code that knew the module as `dotted`, perhaps from another root."""
        root = Address(dotted, self.old.base).root
        inside = self.new.base.removeprefix(f"{root}/")
        is_under = dotted != self.old.dotted and (root == "." or inside != self.new.base)
        return inside.replace("/", ".") if is_under else self.new.dotted

    def folder(self, base: str) -> str:
        """Where a folder or a module will be, whether it moves or not."""
        return self.new.base + base[len(self.old.base) :] if self.old.holds(base) else base

    def address(self, address: Address) -> Address:
        if not self.old.holds(address.base):
            return address
        rest = address.base[len(self.old.base) :].replace("/", ".")
        return Address(self.new.dotted + rest, self.folder(address.base))

    def __str__(self) -> str:
        return f"{self.old.dotted}, which is now {self.new.dotted}"


def plan_route(step: Move, resolver: Resolver) -> Route:
    layout, tree = resolver.layout, resolver.project.tree
    old = existing(layout, step.module)
    new = destination(layout, step.to, old)
    if new.base == old.base:
        raise Rejected(f"{old.dotted} is there already.")
    require_reachable(resolver, new, leaving=old)
    taken = layout.files(ModuleRef((new.base,))) or [new.base] * layout.exists(new.base)
    if taken and not step.merge:
        raise Rejected(
            f"{taken[0]} exists already. Choose another name, or fold {old.dotted} into it"
            " with `merge: true`."
        )
    is_package = old.base in layout.folders
    if is_package and taken and new.base not in layout.folders:
        raise Rejected(f"A package cannot be folded into the plain module {taken[0]}.")
    files: dict[str, str] = {}
    for source, target in [(old.base, new.base), *_stub_trees(layout, old, new)]:
        stem = f"{target}/__init__" if new.base in layout.folders else target
        files |= {source + end: stem + end for end in SUFFIXES if source + end in tree}
        inside = (path for path in tree.paths if is_package and path.startswith(f"{source}/"))
        files |= {path: target + path[len(source) :] for path in inside}
    return Route(old, new, files)


def _stub_trees(layout: Layout, old: Address, new: Address) -> list[tuple[str, str]]:
    """The old and new base of the module's stubs under other roots."""
    own = layout.files(ModuleRef((old.base,)))
    found = []
    for base in {base_of(twin) for twin in (layout.twins(own[0]) if own else ())} - {old.base}:
        root = Address(old.dotted, base).root
        mark = "-stubs" if f"{old.top}-stubs" in base.split("/") else ""
        parts = [root, new.top + mark, *new.dotted.split(".")[1:]]
        found.append((base, "/".join(parts).removeprefix("./")))
    return found
