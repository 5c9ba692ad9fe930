"""YAML as plain data that remembers its lines. Every scalar stays the text that was typed."""

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, ComposerError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from shippies.errors import Refused
from shippies.source import line_at
from shippies.typed import unseen_cause

MAX_VALUES, MAX_CHARACTERS, MAX_DEPTH = 200_000, 20_000_000, 50
TOO_MANY = f"over {MAX_VALUES:,} values, with aliases expanded. Split the plan."
TOO_LONG = f"over {MAX_CHARACTERS:,} characters, with aliases expanded. Split the plan."
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep."
UNREADABLE = (YAMLError, ValueError, OverflowError, AssertionError)
"""ruamel lets Python's own errors out, as for an escape past Unicode or for `%YAML 1.9`."""
TAG = re.compile(r"!(?!!str\s)")
COMMENT = re.compile(r": +#\w")

Key = tuple[str | int, ...]


class _PastLimit(ComposerError):
    pass


class _Composer(Composer):
    """Stops at a limit, since parsing is slow and the rest would be refused anyway."""

    def __init__(self, loader: YAML) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False
        self.aliases: set[str] = set()
        self.position = self._values = self._depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        self.position = event.start_mark.index
        self._values += index is not None
        if self._values > MAX_VALUES or self._depth > MAX_DEPTH:
            cause = TOO_DEEP if self._depth > MAX_DEPTH else TOO_MANY
            raise _PastLimit(problem=cause, problem_mark=event.start_mark)
        if isinstance(event, AliasEvent):
            self.aliases.add(event.anchor)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


class Document:
    def __init__(self, name: str, text: str) -> None:
        self.name, self._text = name, text
        self._lines: dict[Key, int] = {(): 1}
        self._values = self._characters = 0
        yaml: Any = YAML(typ="base", pure=True)
        yaml.Composer = _Composer
        root = self._composed(yaml)
        self._aliases: set[str] = yaml.composer.aliases
        self.data: Any = self._plain(root, ()) if root else {}

    def refuse(self, key: Key, cause: str) -> Refused:
        """An error at the line of `key`, or of the nearest thing around it."""
        while key not in self._lines:
            key = key[:-1]
        return self._at(self._lines[key], cause)

    def _at(self, line: int, cause: str) -> Refused:
        return Refused(f"{self.name}:{line}: {cause}{unseen_cause(self._text, line)}")

    def _composed(self, yaml: YAML) -> Any:
        try:
            return yaml.compose(self._text)
        except MarkedYAMLError as error:
            line = (error.problem_mark or error.context_mark).line + 1
            raise self._at(line, _in_plain_words(error)) from None
        except UNREADABLE as error:
            line = line_at(self._text, getattr(error, "position", yaml.composer.position))
            raise self._at(line, f"not valid YAML: {str(error).splitlines()[0]}.") from None

    def _count(self, key: Key, depth: int, values: int) -> None:
        self._values += values
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise self.refuse(key[:2], TOO_MANY if self._values > MAX_VALUES else TOO_LONG)
        if depth > MAX_DEPTH:
            raise self.refuse(key, TOO_DEEP)

    def _plain(self, node: Node, key: Key) -> Any:
        if isinstance(node, MappingNode):
            pairs = self._pairs(node, key, len(key))
            return {
                name: self._child(at, value, (*key, name)) for name, (at, value) in pairs.items()
            }
        if isinstance(node, SequenceNode):
            self._count(key, len(key), len(node.value))
            return [self._child(item, item, (*key, n)) for n, item in enumerate(node.value)]
        return self._text_of(node, key)

    def _text_of(self, node: Node, key: Key) -> str:
        self._characters += len(node.value)
        self._count(key, len(key), 0)
        try:
            # JSON spells a character beyond U+FFFF as two escapes, which ruamel leaves apart.
            return str(node.value.encode("utf-16", "surrogatepass").decode("utf-16"))
        except UnicodeDecodeError:
            raise self.refuse(key, "a '\\u' escape here is only half of a character.") from None

    def _child(self, at: Node, value: Node, key: Key) -> Any:
        self._lines[key] = at.start_mark.line + 1
        if isinstance(value, ScalarNode) and self._loses_text(at, value):
            raise self.refuse(key, "put text that starts with '!', '&' or '#' in quotes.")
        return self._plain(value, key)

    def _loses_text(self, at: Node, value: ScalarNode) -> bool:
        """YAML takes the start of `!done`, `&mut x` or `#fff` for a tag, an anchor or a comment."""
        if value.anchor:
            return value.anchor not in self._aliases
        is_comment = not value.value and COMMENT.match(self._text, at.end_mark.index)
        return bool(is_comment or TAG.match(self._text, value.start_mark.index))

    def _pairs(self, node: Node, key: Key, depth: int) -> dict[str, tuple[Node, Node]]:
        """A mapping's keys and values, with those that `<<` merges in."""
        if not isinstance(node, MappingNode):
            raise self.refuse(key, "'<<' takes a mapping, or a list of mappings.")
        self._count(key, depth, len(node.value) or 1)
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for at, value in node.value:
            line = at.start_mark.line + 1
            if not isinstance(at, ScalarNode):
                raise self._at(line, "a key must be text. Quote a value with '{'.")
            if (name := self._text_of(at, key)) in own:
                hint = " Does a new step lack its '-'?" if key[:1] == ("steps",) else ""
                raise self._at(line, f"duplicate key {name!r}.{hint}")
            if name != "<<":
                own[name] = at, value
                continue
            for other in reversed(value.value) if isinstance(value, SequenceNode) else [value]:
                merged |= self._pairs(other, key, depth + 1)
        return merged | own


def _in_plain_words(error: MarkedYAMLError) -> str:
    cause = ", ".join(filter(None, [error.context, error.problem]))
    if isinstance(error, _PastLimit):
        return cause
    if "'\\t'" in cause:
        cause = "a tab is used to indent; YAML needs spaces"
    elif "'`'" in cause:
        cause = "it cannot start with '`'. Remove a code fence, or put the text in quotes"
    return f"not valid YAML: {cause}."
