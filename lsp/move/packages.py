"""The packages that must be made to hold a module."""

import re

from lsp.move.address import Address
from lsp.move.draft import Draft
from lsp.python.layout import MANIFESTS, below
from shippies.scope import lineage
from shippies.tree import File


def new_packages(draft: Draft, origin: Address, new: Address) -> dict[str, File | None]:
    """The `__init__.py` of each. One below a namespace package needs none."""
    layout, above = draft.layout, new.folders_above
    missing = [folder for folder in above if folder not in layout.folders]
    nearest = next((f for f in above if f in layout.folders), origin.outermost.base)
    if nearest in layout.folders and layout.packages.isdisjoint(lineage(nearest)):
        return {}
    _list_for_setuptools(draft, new, len(missing))
    return {f"{folder}/__init__.py": File(b"") for folder in missing}


def _list_for_setuptools(draft: Draft, new: Address, count: int) -> None:
    """It ships only the packages that are listed, where they are listed."""
    *parts, _ = new.dotted.split(".")
    parent, *names = (".".join(parts[:n]) for n in range(len(parts) - count, len(parts) + 1))
    listing = re.compile(rf"""\bpackages\s*=\s*\[[^\]]*?(\s*)(["']){re.escape(parent)}\2""")
    folders = lineage(new.root) if names and parent else ()
    for text in (draft.project.text(below(up, name)) for up in folders for name in MANIFESTS):
        if text and "setup" in text.content and (entry := listing.search(text.content)):
            gap, quote = entry[1] or " ", entry[2]
            added = "".join(f",{gap}{quote}{name}{quote}" for name in names)
            draft.patch.insert(text, entry.end(), added)
