"""Errors, sorted by who can act on them. Any other exception is our bug."""

from collections.abc import Iterable
from difflib import get_close_matches


class Refused(Exception):
    """The user can act: a bad plan, option or set-up. Nothing was changed."""


class Rejected(Exception):
    """A change cannot be made or kept. Its step fails, or its editor is told and tries again."""


class Absent(Rejected):
    """What a step names is not there. For an `optional` step that is no failure."""


class Unavailable(Exception):
    """The surroundings failed, so no verdict can be reached."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no known word is near."""
    near = get_close_matches(word, list(known), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


def first(error: BaseException) -> BaseException:
    """The error itself, out of the groups that task groups wrap around it."""
    return first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
