"""What a planner or an explainer is shown first: all that a model with no tools will know."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from shippies.guards.protected import is_test
from shippies.languages import is_code
from shippies.tree import Tree
from subagents.guidance import guidance
from subagents.outline import definitions, lines_of
from subagents.reader import texts_of

MOST_FILES, MOST_PASSAGES, PASSAGE_LINES, LONGEST_LINE = 12, 20, 50, 200
WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
STEM = 5
MOST_LISTED, MOST_MENTIONS = 150, 8
CODE_WORD = re.compile(r"`([^`\n]+)`|(\w+(?:[._]\w+)+|\w*[a-z][A-Z]\w*)")


def overview(goal: str, tree: Tree) -> str:
    """The layout, and where the goal's names occur."""
    paths = tree.paths
    depth = next((n for n in range(1, 9) if len(_cut(paths, n + 1)) > MOST_LISTED), 9)
    parts = [guidance(tree, ["."]), "Files:\n" + "\n".join(_cut(paths, depth)[:MOST_LISTED])]
    words = dict.fromkeys("".join(found) for found in CODE_WORD.findall(goal))
    texts = texts_of(tree, paths) if words else {}
    for word in list(words)[:MOST_MENTIONS]:
        holding = [path for path, text in texts.items() if word in text]
        lines = [
            f"{path}: {line.strip()[:120]}"
            for path in holding[:MOST_MENTIONS]
            for line in [line for line in texts[path].split("\n") if word in line][:2]
        ]
        parts += ["\n".join([f"{word} is in {len(holding)} files:", *lines])] if holding else []
    return "\n\n".join(filter(None, parts))


def _cut(paths: list[str], depth: int) -> list[str]:
    """Each path, or the folder that holds it at `depth`."""
    return list(dict.fromkeys("".join(re.findall(r"[^/]+/?", path)[:depth]) for path in paths))


def numbered(text: str, span: range) -> str:
    lines = lines_of(text)[span.start : span.stop]
    numbers = enumerate(lines, span.start + 1)
    return "\n".join(f"{number}: {line.rstrip()[:LONGEST_LINE]}" for number, line in numbers)


def passages(topic: str, tree: Tree) -> list[str]:
    """The likeliest first. Where the topic leads nowhere, those of a guide."""
    texts = texts_of(tree, tree.paths)
    return _about(topic, texts, tree) or list(_for_a_guide(texts, tree))


def _about(topic: str, texts: Mapping[str, str], tree: Tree) -> list[str]:
    asked = _stems(topic)
    held = {path: _among(asked, (path + text).lower()) for path, text in texts.items()}
    counts = Counter(stem for stems in held.values() for stem in stems)

    def score(path: str, stems: set[str], name: str) -> float:
        """A rare word says more than a common one, and a name more than a body."""
        found = [*(stems & asked), *(_stems(name) & asked), *(_stems(name) & asked)]
        total = sum(math.log(1 + len(texts) / counts[stem]) for stem in found if counts[stem])
        return total if is_code(path) and not is_test(path, tree) else total / 2

    files = sorted(texts, key=lambda path: -score(path, held[path], path))[:MOST_FILES]
    scored = [
        (score(path, _stems(shown), f"{path} {name}"), f"{path}:{span.start + 1}\n{shown}")
        for path in files
        for name, span in _pieces(path, texts[path])
        for shown in [numbered(texts[path], span)]
    ]
    best = sorted(scored, key=lambda passage: -passage[0])[:MOST_PASSAGES]
    return [text for merit, text in best if merit]


def _among(stems: set[str], text: str) -> set[str]:
    return {stem for stem in stems if stem in text}


def _pieces(path: str, text: str) -> Iterator[tuple[str, range]]:
    """Each function, and the lines between them."""
    start, lines = 0, lines_of(text)
    functions = [(d.name, d.span) for d in definitions(path, text) if d.is_function]
    for name, span in [*functions, ("", range(len(lines), len(lines)))]:
        for at in range(start, span.start, PASSAGE_LINES):
            between = range(at, min(at + PASSAGE_LINES, span.start))
            if any(lines[number].strip() for number in between):
                yield "", between
        if span:
            yield name, span[:PASSAGE_LINES]
        start = span.stop


def _for_a_guide(texts: Mapping[str, str], tree: Tree) -> Iterator[str]:
    for path in [path for path in texts if path.lower().startswith("readme")][:1]:
        yield f"{path}:1\n{numbered(texts[path], range(PASSAGE_LINES))}"
    code = [path for path in texts if is_code(path) and not is_test(path, tree)]
    code.sort(key=lambda path: (path.count("/"), -len(texts[path])))
    for path in code[: MOST_FILES * 3]:
        outermost = [d for d in definitions(path, texts[path]) if "." not in d.name]
        if outermost:
            yield "\n".join(f"{path}:{d.span.start + 1} {d.heading}" for d in outermost[:10])


def _stems(text: str) -> set[str]:
    return {word.lower()[:STEM].removesuffix("s") for word in WORD.findall(text) if len(word) > 2}
