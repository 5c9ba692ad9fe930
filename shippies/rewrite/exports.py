"""Which imports a rewrite may have left unused, and which of those other modules rely on."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection

from shippies.source import text_of
from shippies.tree import Tree

NAME = re.compile(r"(?<![\w.])[^\W\d]\w*\b(?!=[^=])")
IMPORTED = r"import[ \t]+(\((?:#.*|[^)])*|(?:.*\\\r?\n)*.*)"


def orphans(before: str, after: str) -> set[str]:
    """Names that `after` imports, and that its changed lines mention less often."""
    old, new = set(before.split("\n")), set(after.split("\n"))
    was, now = (Counter(NAME.findall("\n".join(lines))) for lines in (old - new, new - old))
    return set(re.findall(r"\w+", " ".join(re.findall(IMPORTED, after)))) & (was - now).keys()


def borrowed(tree: Tree, names: Collection[str]) -> dict[str, set[str]]:
    """Which of `names` the repository takes from a module, by the module's own last name."""
    words = "|".join(names)
    found = defaultdict(set)
    for _, data in tree.scan(path for path in tree.paths if path.endswith(".py")):
        if not any(name.encode() in data for name in names):
            continue
        text = text_of(data)
        for module, listed in re.findall(rf"from [\w.]*?(\w+) +{IMPORTED}", text):
            found[module].update(re.findall(rf"\b(?:{words})\b", listed))
        for module, name in re.findall(rf"\b(\w++)\.({words})\b", text):
            found[module].add(name)
    return found


def module_name(path: str) -> str:
    return posixpath.basename(posixpath.splitext(path)[0].removesuffix("/__init__"))
