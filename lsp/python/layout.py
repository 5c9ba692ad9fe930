"""Source roots, and the dotted names of modules."""

import ast
import posixpath
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from lsp.python.nodes import source_name
from shippies.scope import directory, folders_of, lineage
from shippies.tree import LINK, Tree

SUFFIXES = (".py", ".pyi")
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
ROOT_NAMES = ("src", "stubs", "typings")


@dataclass(frozen=True)
class ModuleRef:
    """A module or package, by its path less `.py` or `/__init__.py`.

    Only a namespace package that is spread over several roots has more than one.
    """

    bases: tuple[str, ...]


def base_of(path: str) -> str:
    stem = path.rpartition(".")[0]
    return directory(stem) if posixpath.basename(stem) == "__init__" else stem


def module_at(path: str) -> ModuleRef:
    return ModuleRef((base_of(path),))


def below(folder: str, *names: str) -> str:
    return "/".join(names if folder == "." else (folder, *names)) or "."


class Layout:
    def __init__(self, tree: Tree) -> None:
        self.sources = [p for p in tree.paths if p.endswith(SUFFIXES) and tree.mode(p) != LINK]
        self._files: defaultdict[str, list[str]] = defaultdict(list)
        for path in self.sources:
            self._files[base_of(path)].append(path)
        self.folders = folders_of(self.sources)
        """Every folder with Python somewhere below it."""
        self.packages = {directory(path) for path in self.sources if "/__init__.py" in path}
        """The folders that have an `__init__`."""
        self.declared = {"."} | {
            folder
            for folder in self.folders - self.packages
            if posixpath.basename(folder) in ROOT_NAMES
            or any(below(folder, name) in tree for name in MANIFESTS)
        }
        """The roots that the project's structure names."""
        self.roots = self.declared | {
            directory(package)
            for package in self.packages
            if self.packages.isdisjoint(lineage(directory(package)))
        }
        """Those, and each folder that holds an outermost package."""
        self._found: dict[tuple[str, str], ModuleRef | None] = {}

    def files(self, module: ModuleRef) -> list[str]:
        """Its source, then its stub. A namespace package has none."""
        return [path for base in module.bases for path in self._files.get(base, ())]

    def children(self, package: ModuleRef) -> list[str]:
        return [base for base in self._files if directory(base) in package.bases]

    def exists(self, base: str) -> bool:
        return base in self._files or base in self.folders

    def names(self, base: str) -> list[str]:
        """The dotted names by which a module can be imported, the likeliest first."""
        above = [folder for folder in lineage(directory(base)) if folder in self.roots]
        above.sort(key=lambda root: root not in self.declared)
        found = (base if root == "." else base[len(root) + 1 :] for root in above)
        names = [name.replace("-stubs", "").replace("/", ".") for name in found]
        return [n for n in names if n.replace(".", "_").isidentifier()] or names

    def name(self, path: str) -> str:
        return self.names(base_of(path))[0]

    def twins(self, path: str) -> list[str]:
        """The source and the stubs of one module, wherever the stubs are kept."""
        own = self.files(module_at(path))
        stubs = (p for p in self.sources if p.endswith(".pyi") and p not in own)
        return own + [stub for stub in stubs if self.name(stub) == self.name(path)]

    def find(self, dotted: str, near: str = "") -> ModuleRef | None:
        """The module that `import dotted` gives in the file `near`, if it is the project's."""
        key = dotted, near
        if key not in self._found:
            self._found[key] = self._find(dotted.split("."), near)
        return self._found[key]

    def _find(self, parts: list[str], near: str) -> ModuleRef | None:
        bases = list(self._candidates(parts, near))
        if regular := [base for base in bases if base in self._files]:
            regular.sort(key=lambda base: self._files[base][0].endswith(".pyi"))
            return ModuleRef((regular[0],))
        if parts[0] in sys.stdlib_module_names:
            return None
        return ModuleRef(tuple(sorted(bases))) if bases else None

    def _candidates(self, parts: list[str], near: str) -> Iterator[str]:
        roots = self.declared if parts[0] in sys.stdlib_module_names else self.roots
        found = [root for root in roots if self.exists(below(root, *parts))]
        # A script, or a test outside any package, imports what lies beside it.
        for folder in lineage(directory(near)) if roots is self.roots else ():
            beside = below(folder, *parts)
            if folder not in self.packages | roots and beside in self._files:
                found += [folder] if beside != base_of(near) else []

        def distance(root: str) -> tuple[int, bool, int, str]:
            shared = posixpath.commonpath([root, near]) if near else ""
            return -len(shared), root not in self.declared, len(root), root

        return (below(root, *parts) for root in sorted(found, key=distance))

    def beside(self, dotted: str, near: str) -> ModuleRef | None:
        """The module that `import dotted` gives when `near` is run from its own folder."""
        found = self.child(ModuleRef((directory(near),)), dotted)
        is_standard = dotted.partition(".")[0] in sys.stdlib_module_names
        return found if found and self.files(found) and not is_standard else None

    def homonyms(self, dotted: str) -> list[str]:
        """The source of every module that has this name, under any root."""
        bases = {below(root, *dotted.split(".")) for root in self.roots}
        files = sorted(self._files[base][0] for base in bases if base in self._files)
        return [path for path in files if path.endswith(".py")] or files

    def child(self, package: ModuleRef, dotted: str) -> ModuleRef | None:
        bases = [b for base in package.bases if self.exists(b := below(base, *dotted.split(".")))]
        regular = [base for base in bases if base in self._files]
        return ModuleRef(tuple(regular[:1] or bases)) if bases else None

    def imported(self, path: str, spelled: str) -> ModuleRef | None:
        """The module that `from SPELLED import` names in `path`. It may start with dots."""
        dotted = spelled.lstrip(".")
        if dotted == spelled:
            return self.find(dotted, path)
        level, folders = len(spelled) - len(dotted), list(lineage(directory(path)))
        if level > len(folders):
            return None
        folder = folders[level - 1]
        package = ModuleRef((folder,))
        if folder not in self.packages and folder not in self.roots:
            spread = self.find(self.names(folder)[0], path)
            package = spread if spread and folder in spread.bases else package
        return self.child(package, dotted) if dotted else package

    def source(self, path: str, statement: ast.ImportFrom) -> ModuleRef | None:
        return self.imported(path, source_name(statement))

    def loaded(self, path: str, statement: ast.AST) -> Iterator[tuple[ModuleRef, str]]:
        """Each module of the project that a statement imports, with the variable that it takes."""
        if isinstance(statement, ast.Import):
            found = (self.find(alias.name, path) for alias in statement.names)
            yield from ((module, "") for module in found if module)
        elif isinstance(statement, ast.ImportFrom) and (source := self.source(path, statement)):
            for alias in statement.names:
                child = self.child(source, alias.name)
                yield (child, "") if child else (source, alias.name)
