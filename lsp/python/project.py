"""A tree's files as text and as Python, each read and parsed only when it is needed."""

import re
from functools import cached_property

from lsp.python.layout import Layout
from lsp.python.module import Module, parse
from lsp.text import Text
from shippies.errors import Rejected
from shippies.source import Source
from shippies.tree import LINK, Tree

UNSEARCHED = (
    *(".po", ".pot", ".mo", ".lock", ".min.js", ".map", ".svg", ".png", ".jpg", ".jpeg", ".gif"),
    *(".ico", ".pdf", ".gz", ".bz2", ".xz", ".zip", ".whl", ".pyc", ".so", ".woff", ".woff2"),
)
"""Binary and generated files, in which nobody edits a name."""
PLAN = re.compile(r"""^steps:.*\btype: *["']?(?:rename|move)\b""", re.MULTILINE | re.DOTALL)


class Project:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._texts: dict[str, Text | None] = {}
        self._modules: dict[str, Module | None] = {}

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.tree)

    @cached_property
    def data(self) -> dict[str, bytes]:
        """The bytes of every file that can hold a name."""
        paths = (path for path in self.tree.paths if not path.endswith(UNSEARCHED))
        return self.tree.read_many(path for path in paths if self.tree.mode(path) != LINK)

    @cached_property
    def reflecting(self) -> list[str]:
        """The sources that may look an attribute up by a computed name."""
        return [path for path in self.layout.sources if b"getattr(" in self.data[path]]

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
            node = parse(text.content) if text else None
            self._modules[path] = Module(text, node, text.starts) if text and node else None
        return self._modules[path]

    def mentions(self, path: str, word: str) -> bool:
        """A quick test that may also be true of a longer word."""
        return not word.isascii() or word.encode() in self.data.get(path, b"")

    def containing(self, word: str) -> list[Text]:
        """The files that hold `word` whole, plans aside."""
        texts = (self.text(path) for path in self.data if self.mentions(path, word))
        return [text for text in texts if text and text.find(word) and not _is_plan(text)]


def _is_plan(text: Text) -> bool:
    """A plan that lies in the checkout has to go on naming what it started from."""
    return text.path.endswith((".yaml", ".yml")) and bool(PLAN.search(text.content))
