"""Who owns a file, by GitHub's rules for CODEOWNERS."""

import logging
import re
from collections.abc import Callable
from functools import lru_cache
from unicodedata import normalize

from shippies.errors import Refused
from shippies.globs import Globs
from shippies.plural import count
from shippies.tree import Tree
from shippies.typed import typed_in

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
MAX_BYTES = 3_000_000
"""GitHub reads no larger one."""
UNOWNED = "unowned"
OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)?|[^@]++@[^@]+")
UNSUPPORTED = re.compile(r"!|[^\[]*+\[.*\]|.*\\#")


def owner_finder(tree: Tree) -> Callable[[str], str]:
    """A function from a path to its owners, as one name."""
    place = next((place for place in PLACES if place in tree), None)
    if place is None:
        raise Refused(f"Splitting by owner needs one of {', '.join(PLACES)}.")
    globs, owners = _rules(place, typed_in(tree, place, MAX_BYTES))
    return lambda path: owners.get(globs.last_match(normalize("NFC", path))) or UNOWNED


@lru_cache(maxsize=1)
def _rules(place: str, text: str) -> tuple[Globs, dict[int, str]]:
    """The patterns and the owners, both by line. Cached, so that a run warns once."""
    globs, owners, skipped = Globs(), {}, []
    for number, line in enumerate(normalize("NFC", text).split("\n"), 1):
        if not (words := re.findall(r"(?:\\ |\S)++", re.sub(r"(^|\s)#.*", "", line))):
            continue
        pattern, *names = words
        if fault := _fault(pattern, names):
            skipped.append(f"{place}:{number}: {fault}")
        else:
            globs.add(pattern.replace("\\ ", " "), number, contents=not pattern.endswith("/*"))
            owners[number] = " ".join(names)
    if skipped:
        lines = count(len(skipped), "invalid line")
        logging.getLogger(__name__).warning("%s. Skipped %s, as GitHub does.", skipped[0], lines)
    return globs, owners


def _fault(pattern: str, owners: list[str]) -> str:
    if UNSUPPORTED.match(pattern):
        return f"{pattern[:80]!r} uses '!', '[…]' or '\\#'"
    wrong = next((owner for owner in owners if not OWNER.fullmatch(owner)), None)
    return f"{wrong[:80]!r} is not @user, @org/team or an email address" if wrong else ""
