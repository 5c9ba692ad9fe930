"""Who owns a file, by GitHub's rules for CODEOWNERS."""

import re
from collections.abc import Callable

from shippies.errors import Refused
from shippies.tree import Tree

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
MAX_BYTES = 3_000_000
UNOWNED = "unowned"
OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)?|[^@\s]+@[^@\s]+")
WILDCARDS = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]", "\\ ": " "}


def owner_finder(tree: Tree) -> Callable[[str], str]:
    """A function from a path to its owners, as one name."""
    place = next((place for place in PLACES if place in tree), None)
    if place is None:
        raise Refused(f"Splitting by owner needs one of {', '.join(PLACES)}.")
    data = tree.read(place)
    if len(data) > MAX_BYTES:
        raise Refused(f"{place} is over {MAX_BYTES:,} bytes, which GitHub does not read.")
    try:
        lines = data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise Refused(f"{place} is not UTF-8. Save it as UTF-8.") from None
    rules = [rule for line in reversed(lines) if (rule := _rule(line))]
    return lambda path: next((who for pattern, who in rules if pattern.fullmatch(path)), UNOWNED)


def _rule(line: str) -> tuple[re.Pattern[str], str] | None:
    words = re.findall(r"(?:\\ |\S)+", re.sub(r"(^|\s)#.*", "", line))
    if (
        not words
        or re.search(r"^!|\[.*\]|\\#", words[0])
        or not all(map(OWNER.fullmatch, words[1:]))
    ):
        return None
    pattern = words[0]
    anywhere = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    pieces = re.split(r"(\*\*/|\*\*|\*|\?|\\ )", pattern.strip("/"))
    body = "".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    below = "/.+" if pattern.endswith("/") else "" if pattern.endswith("/*") else "(?:/.+)?"
    return re.compile(anywhere + body + below if body else ".+"), " ".join(words[1:]) or UNOWNED
