"""A tree's files as text and as Python, each read and parsed only when it is needed."""

import re
from collections.abc import Mapping
from functools import cached_property

from lsp.python.contents import Contents, Kept
from lsp.python.layout import SUFFIXES, Layout
from lsp.python.module import Module
from lsp.text import Text
from shippies.errors import Rejected
from shippies.source import Source
from shippies.tree import LINK, Edits, File, Tree

UNSEARCHED = (
    *(".po", ".pot", ".mo", ".lock", ".min.js", ".map", ".svg", ".png", ".jpg", ".jpeg", ".gif"),
    *(".ico", ".pdf", ".gz", ".bz2", ".xz", ".zip", ".whl", ".pyc", ".so", ".woff", ".woff2"),
)
"""Binary and generated files, in which nobody edits a name."""
PLAN = re.compile(r"""^steps:.*\btype: *["']?(?:rename|move)\b""", re.MULTILINE | re.DOTALL)


class Project:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._read: Kept = {}
        self._texts: dict[str, Text | None] = {}
        self._modules: dict[str, Module | None] = {}

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.tree)

    @cached_property
    def data(self) -> Contents:
        """The bytes of every file that can hold a name, and is not too large to search."""
        tree = self.tree
        paths = [p for p in tree.paths if not p.endswith(UNSEARCHED) and tree.mode(p) != LINK]
        data = Contents.of(tree, paths, self._read)
        self._read = data.kept
        return data

    @cached_property
    def code(self) -> Contents:
        """Those of them that are Python."""
        return Contents({p: data for p, data in self.data.kept.items() if p.endswith(SUFFIXES)})

    @cached_property
    def reflecting(self) -> list[str]:
        """The sources that may look an attribute up by a computed name."""
        return [path for path, data in self.code.items() if b"getattr(" in data]

    @cached_property
    def starring(self) -> list[str]:
        """The sources that may have a star import."""
        return [path for path, data in self.code.items() if b"import *" in data]

    def text(self, path: str) -> Text | None:
        """None for what is missing or is not text."""
        if path not in self._texts:
            try:
                self._texts[path] = Text(path, Source.decode(path, self.data[path]))
            except (KeyError, Rejected):
                self._texts[path] = None
        return self._texts[path]

    def module(self, path: str) -> Module | None:
        """None for what does not parse."""
        if path not in self._modules:
            text = self.text(path)
            self._modules[path] = Module.of(text) if text else None
        return self._modules[path]

    def mentions(self, path: str, word: str) -> bool:
        """A quick test that may also be true of a longer word."""
        return not word.isascii() or word.encode() in self.data.get(path, b"")

    def containing(self, word: str) -> list[Text]:
        """The files that hold `word` whole, plans aside."""
        texts = (self.text(path) for path in self.data if self.mentions(path, word))
        return [text for text in texts if text and text.find(word) and not _is_plan(text)]

    def edits(self, contents: Mapping[str, str]) -> dict[str, File | None]:
        """New contents as files, each in the encoding and mode that it has."""
        edits: dict[str, File | None] = {}
        for path, content in contents.items():
            source = text.source if (text := self.text(path)) else Source(path, "")
            edits[path] = self.tree.revised(path, source.encode(content))
        return edits

    def after(self, edits: Edits) -> "Project":
        """Only the edited files are read and parsed again."""
        later = Project(self.tree.after(edits))
        later._read = {p: data for p, data in self._read.items() if p not in edits}
        later._texts = {p: text for p, text in self._texts.items() if p not in edits}
        later._modules = {p: module for p, module in self._modules.items() if p not in edits}
        return later


def _is_plan(text: Text) -> bool:
    """A plan that lies in the checkout has to go on naming what it started from."""
    return text.path.endswith((".yaml", ".yml")) and bool(PLAN.search(text.content))
