"""Python inside other text: doctests, the code blocks of docs, and quoted annotations."""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile

from lsp.python.module import Chain, Module, parse
from lsp.python.nodes import FUNCTIONS, last_name
from lsp.python.scopes import Scope
from lsp.text import Span, Text

PROMPT = re.compile(r"[ \t#]*>>>(?: |$)")
CONTINUATION = re.compile(r"[ \t#]*\.\.\.(?: |$)")
FENCE = re.compile(r"\s*(?:```|~~~)\s*\{?([\w-]*)")
BLOCK = re.compile(
    r"\s*\.\. (?:code|code-block|sourcecode|testcode|testsetup|plot)::|(?!\s*\.\. ).*::$"
)
TYPE_CALLS = ("cast", "TypeVar", "NewType", "ForwardRef", "assert_type")
TYPE_FORMS = (
    *("Optional", "Union", "List", "Dict", "Set", "Tuple", "Type", "Callable", "Sequence"),
    *("list", "dict", "set", "tuple", "type", "frozenset", "Iterable", "Mapping", "Generic"),
)


def examples(text: Text, span: Span, outer: Scope | None) -> tuple[Module, list[Span]]:
    """The examples in a stretch of text as one module, and the lines that it is made of."""
    body: list[ast.stmt] = []
    lines: list[Span] = []
    for block in _blocks(text.content, list(text.lines(*span))):
        if node := parse("\n".join(text.content[start:end] for start, end in block)):
            body += ast.increment_lineno(node, len(lines)).body
            lines += block
    return Module(text, ast.Module(body, []), [start for start, _ in lines], outer), lines


def annotation(module: Module, chain: Chain) -> Module | None:
    """The string at the chain's end as code, if it stands for a type or is evaluated in place."""
    is_code = _is_type(chain) or _is_evaluated(chain)
    return quoted(module.scope_of(chain), chain[-1]) if is_code else None


def quoted(scope: Scope, string: ast.AST) -> Module | None:
    text = scope.module.text
    start, end = inside(scope.module, string)
    lines = [_dedented(text.content, line) for line in text.lines(start, end)]
    code = "\n".join(text.content[start:end] for start, end in lines)
    node = parse(code) or parse(code.replace("\n", "\\\n").strip("\\\n"))
    return Module(text, node, [start for start, _ in lines], scope) if node else None


def inside(module: Module, string: ast.AST) -> Span:
    """A string's span less its prefix and quotes."""
    start, end = module.span(string)
    opening = re.compile(r"""\w*('''|\"\"\"|['"])""").match(module.text.content, start)
    return (opening.end(), end - len(opening[1])) if opening else (start, end)


def _is_evaluated(chain: Chain) -> bool:
    match chain[-2:]:
        case (ast.Call(ast.Name("eval" | "exec"), [_]), ast.Constant()):
            return True
    return False


def _is_type(chain: Chain) -> bool:
    for child, parent in zip(chain[::-1], chain[-2::-1], strict=False):
        match parent:
            case ast.Subscript(value) if last_name(value) == "Literal":
                return False
            case ast.Subscript(value, ast.Tuple(items)) if last_name(value) == "Annotated":
                return items[0] in chain
            case ast.Subscript(value) if last_name(value) in TYPE_FORMS:
                return True
            case ast.Call(function, args) if last_name(function) in TYPE_CALLS:
                index = {"cast": slice(1)}.get(last_name(function), slice(1, None))
                return child in args[index] or isinstance(child, ast.keyword)
            case ast.arg(annotation=hint) | ast.AnnAssign(annotation=hint):
                return child is hint or last_name(hint) == "TypeAlias"
            case ast.ClassDef(bases=bases):
                return child in bases
            case ast.Subscript() | ast.Tuple() | ast.List() | ast.BinOp() | ast.keyword():
                continue
        return isinstance(parent, FUNCTIONS) and child is parent.returns
    return False


def _dedented(content: str, line: Span) -> Span:
    return line[1] - len(content[slice(*line)].lstrip()), line[1]


def _blocks(content: str, lines: list[Span]) -> Iterator[list[Span]]:
    """Each doctest example, fenced block and reST literal block, less prompts and margin."""

    def margin(line: Span) -> int:
        return _dedented(content, line)[0] - line[0]

    def blank(line: Span) -> bool:
        return not content[slice(*line)].strip()

    index, fenced = 0, False
    while index < len(lines):
        line, index = lines[index], index + 1
        rest = (lines[later] for later in range(index, len(lines)))
        if prompt := PROMPT.match(content, *line):
            more = takewhile(bool, (CONTINUATION.match(content, *later) for later in rest))
            yield [(found.end(), found.endpos) for found in (prompt, *more) if found]
            continue
        if FENCE.match(content, *line):
            fenced = not fenced
            block = list(takewhile(lambda later: not FENCE.match(content, *later), rest)) * fenced
        elif BLOCK.match(content, *line):
            depth = margin(line)
            block = list(takewhile(lambda later: blank(later) or margin(later) > depth, rest))  # noqa: B023
        else:
            continue
        code = [later for later in block if not blank(later)]
        code = [later for later in code if content[_dedented(content, later)[0]] != ":"]
        if code and not any(PROMPT.match(content, *later) for later in code):
            indent = min(map(margin, code))
            yield [(start + indent, end) for start, end in code]
            index += len(block)
