"""The languages that ast-grep knows, and their syntax trees."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shippies.errors import did_you_mean

if TYPE_CHECKING:
    from ast_grep_py import SgNode

SUFFIXES = {
    "bash": "sh bash bats ksh",
    "c": "c h",
    "cpp": "cc cpp cxx c++ hh hpp hxx cu ino h",
    "csharp": "cs",
    "css": "css",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "hcl": "hcl tf tfvars",
    "html": "html htm xhtml",
    "java": "java",
    "javascript": "js cjs mjs jsx",
    "json": "json",
    "kotlin": "kt kts",
    "lua": "lua",
    "markdown": "md markdown",
    "nix": "nix",
    "php": "php",
    "python": "py pyi pyw",
    "ruby": "rb gemspec rake",
    "rust": "rs",
    "scala": "scala sc sbt",
    "solidity": "sol",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts cts mts tsx",
    "yaml": "yaml yml",
    "zig": "zig",
}
_BY_SUFFIX = {end: name for name in reversed(SUFFIXES) for end in SUFFIXES[name].split()}
_ALIASES = _BY_SUFFIX | {"golang": "go", "c#": "csharp"} | {name: name for name in SUFFIXES}
NOT_RUN = {"css", "hcl", "html", "json", "markdown", "nix", "yaml"}
OTHER_CODE = re.compile(
    r"\.(pyx|px[di]|so|pyd|wasm|vue|svelte|astro|coffee|elm|p[lm]|ps1|zsh|awk|tcl|[rR]|jl|mm?"
    r"|[fF]9[05]|asm|[sS]|groovy|clj[cs]?|[eh]rl|fsx?|vb|mli?|nim|lisp|el|scm|rkt|s?v|vhdl?)$"
)
"""Code in languages that ast-grep does not know, and compiled code."""


def known_language(name: str) -> str:
    """The full name of a language. ast-grep panics on one that it does not know."""
    if name.lower() not in _ALIASES:
        hint = did_you_mean(name, SUFFIXES) or f" Use one of: {', '.join(SUFFIXES)}."
        raise ValueError(f"unknown language {name!r}.{hint}")
    return _ALIASES[name.lower()]


def suffixes(language: str) -> tuple[str, ...]:
    return tuple(f".{suffix}" for suffix in SUFFIXES[language].split())


def language_of(path: str, data: bytes = b"") -> str | None:
    """By the file's suffix, or by the first line of a Python script."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    if dot:
        return _BY_SUFFIX.get(suffix)
    return "python" if re.match(rb"#!.*python", data) else None


def is_code(path: str, data: bytes = b"") -> bool:
    """As against documents, data, settings and declarations of types."""
    if language := language_of(path, data):
        return language not in NOT_RUN and not path.endswith((".pyi", ".d.ts"))
    return bool(OTHER_CODE.search(path)) or data.startswith(b"#!")


def parse(text: str, language: str) -> SgNode:
    from ast_grep_py import SgRoot

    return SgRoot(text, language).root()


def span(node: SgNode) -> tuple[int, int]:
    """Where a node starts and ends, in characters."""
    where = node.range()
    return where.start.index, where.end.index


def is_comment(node: SgNode) -> bool:
    return node.kind().endswith("comment")


def parts(node: SgNode) -> list[SgNode]:
    """A node's children, less punctuation and comments."""
    return [c for c in node.named_children() if not is_comment(c) and c.text().strip() != "\\"]


def covering(node: SgNode, start: int, end: int) -> SgNode:
    """The smallest named node that holds this span."""
    for child in node.named_children():
        first, last = span(child)
        if first <= start and end <= last:
            return covering(child, start, end)
    return node
