"""Ruling a file out without parsing it. A word such as `text` is in hundreds of them."""

import re

from lsp.python.layout import SUFFIXES
from lsp.python.resolve import Resolver
from lsp.text import Text

IMPORTED = re.compile(r"import[ \t]+(?:\([^)]*\)|(?:\\\r?\n|.)*)")
SOURCE = re.compile(r"(?:^|\n)\s*from +(\.*(?:\w+\.)*)\Z")
OWNER = re.compile(r"""([\w.:]*?)(?:[.:]|,\s*["'])\Z""")


def may_refer(resolver: Resolver, text: Text, word: str, holder: str) -> bool:
    """Whether `word` may here be an attribute of the module `holder`, or of one that took it."""
    content, layout = text.content, resolver.layout
    own = layout.name(text.path) if text.path.endswith(SUFFIXES) else ""
    is_named = re.search(rf"""{re.escape(holder)}(["']|\s*$)""", content, re.M)
    if is_named or f"{holder}.".startswith(f"{own}."):
        return True
    imported = set(re.findall(r"\w+|\*", " ".join(IMPORTED.findall(content))))
    if not imported.isdisjoint((word, "*")):
        return True
    for start in text.find(word):
        before = content[max(start - 200, 0) : start]
        if source := SOURCE.search(before):
            module = layout.imported(text.path, source[1] + word)
            if module and f"{holder}.{word}" in layout.names(module.bases[0]):
                return True
        elif before.endswith((".", ":", '"', "'")) and _may_own(resolver, text, before, imported):
            return True
    return False


def _may_own(resolver: Resolver, text: Text, before: str, imported: set[str]) -> bool:
    """Whether the dotted name before the word may start from a module."""
    owner = OWNER.search(before)
    if not owner:
        return False
    if before.endswith(".") and not owner[1].partition(".")[0]:
        return not before[: owner.start()].endswith((")", "]"))
    heads = (part.partition(".")[0] for part in owner[1].split(":") if part)
    return any(head in imported or _means_module(resolver, text, head, before) for head in heads)


def _means_module(resolver: Resolver, text: Text, head: str, before: str) -> bool:
    if resolver.layout.find(head, text.path) or f"\n{head} = " in text.content:
        return True
    is_example = re.search(r"(>>>|`).*\Z", before) or not text.path.endswith(SUFFIXES)
    return bool(is_example and resolver.conventional(head, text.path))
