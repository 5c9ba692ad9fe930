"""YAML as plain data that remembers its lines. Every scalar stays the text that was typed."""

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from shippies.errors import Refused

MAX_VALUES = 200_000
MAX_DEPTH = 50
TAG = re.compile(r"!(?!!str\s)")
COMMENT = re.compile(r": +#\w")

Key = tuple[str | int, ...]


class Document:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self._lines: dict[Key, int] = {(): 1}
        self._values = 0
        self._text = text
        try:
            root = YAML(typ="base", pure=True).compose(text)
        except MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            cause = ", ".join(filter(None, [error.context, error.problem]))
            if "'\\t'" in cause:
                cause = "a tab is used to indent; YAML needs spaces"
            raise Refused(f"{name}:{mark.line + 1}: not valid YAML: {cause}.") from None
        except YAMLError as error:
            line = text.count("\n", 0, getattr(error, "position", 0)) + 1
            raise Refused(f"{name}:{line}: not valid YAML: {str(error).splitlines()[0]}.") from None
        except RecursionError:
            raise self.refuse((), f"nested more than {MAX_DEPTH} levels deep.") from None
        self.data: Any = self._plain(root, ()) if root else {}

    def refuse(self, key: Key, cause: str) -> Refused:
        """An error at the line of `key`, or of the nearest thing around it."""
        while key not in self._lines:
            key = key[:-1]
        return Refused(f"{self.name}:{self._lines[key]}: {cause}")

    def _count(self, key: Key, depth: int) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise self.refuse(key[:2], f"over {MAX_VALUES:,} values, with aliases expanded.")
        if depth > MAX_DEPTH:
            raise self.refuse(key, f"nested more than {MAX_DEPTH} levels deep.")

    def _plain(self, node: Node, key: Key) -> Any:
        self._count(key, len(key))
        if isinstance(node, MappingNode):
            pairs = self._pairs(node, key, len(key))
            return {
                name: self._child(at, value, (*key, name)) for name, (at, value) in pairs.items()
            }
        if isinstance(node, SequenceNode):
            return [self._child(item, item, (*key, n)) for n, item in enumerate(node.value)]
        return node.value

    def _child(self, at: Node, value: Node, key: Key) -> Any:
        self._lines[key] = at.start_mark.line + 1
        if isinstance(value, ScalarNode) and self._loses_text(at, value):
            raise self.refuse(key, "put text that starts with '!', '&' or '#' in quotes.")
        return self._plain(value, key)

    def _loses_text(self, at: Node, value: ScalarNode) -> bool:
        """YAML takes the start of `!done`, `&mut x` or `#fff` for a tag, an anchor or a comment."""
        if value.anchor:
            return f"*{value.anchor}" not in self._text
        is_comment = not value.value and COMMENT.match(self._text, at.end_mark.index)
        return bool(is_comment or TAG.match(self._text, value.start_mark.index))

    def _pairs(self, node: Node, key: Key, depth: int) -> dict[str, tuple[Node, Node]]:
        """A mapping's keys and values, with those that `<<` merges in."""
        self._count(key, depth)
        if not isinstance(node, MappingNode):
            raise self.refuse(key, "'<<' takes a mapping, or a list of mappings.")
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for name, value in node.value:
            line = name.start_mark.line + 1
            if not isinstance(name, ScalarNode):
                raise Refused(f"{self.name}:{line}: a key must be text. Quote a value with '{{'.")
            if name.value in own:
                hint = " Does a new step lack its '-'?" if key[:1] == ("steps",) else ""
                raise Refused(f"{self.name}:{line}: duplicate key {name.value!r}.{hint}")
            if name.value == "<<":
                for other in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = self._pairs(other, key, depth + 1) | merged
            else:
                own[name.value] = name, value
        return merged | own
