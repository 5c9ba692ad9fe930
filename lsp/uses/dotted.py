"""Whether a name in plain text is the subject, going by the names that lead up to it."""

import ast
import re

from lsp.python.infer import Instance
from lsp.python.layout import ModuleRef
from lsp.python.occurrences import Occurrence
from lsp.python.resolve import Value
from lsp.python.scopes import Scope, Symbol
from lsp.uses.subject import Answer, Subject

CLASS = re.compile(r"\.\. +(?:py:|auto)?(?:class|exception):: *([\w.]+)")
FILE_START = re.compile(r"(?:\w(?<!python)/|\w[#-]|(?<!ext:)//|--)$")
FILE_END = re.compile(r"[/-]\w|\.(?:pyi?|rst|md|txt|html|json|toml|ya?ml)\b")


def by_path(subject: Subject, found: Occurrence) -> Answer | None:
    """For a full dotted name, as in `mock.patch` or an entry point. None if it is not one."""
    if in_file_name(found):
        return Answer.NO
    if not (written := _spelled(found)).endswith((f".{subject.name}", f":{subject.name}")):
        return None
    # What comes before a colon may be a key or a tag, as in `!!python/name:yard.weigh`.
    for dotted in dict.fromkeys([written, written.partition(":")[2]]):
        parts = re.split("[.:]", dotted)
        values = subject.index.resolver.dotted(".".join(parts), found.text.path) if dotted else []
        if len(parts) > 1 and len(values) >= len(parts) - 1:
            is_module = _is_module(subject, found)
            return Answer.NO if is_module else on_owner(subject, values[len(parts) - 2])
    return None


def by_qualifier(subject: Subject, found: Occurrence) -> Answer | None:
    """For a dotted name that may also start from the names in scope, or halfway."""
    if not found.qualifier:
        return None
    if answer := by_path(subject, found):
        return answer
    resolver, (head, *rest) = subject.index.resolver, found.qualifier
    starts = [resolver.lookup(head, found.scope)] if found.module else []
    starts += [resolver.member(context, head) for context in contexts(subject, found)]
    for start in filter(None, [*starts, resolver.conventional(head, found.text.path)]):
        values = resolver.members(start, rest)
        if len(values) > len(rest) and (answer := on_owner(subject, values[-1])):
            return answer
    return _by_ending(subject, found.qualifier)


def by_import(subject: Subject, found: Occurrence, code: str) -> Answer | None:
    """For Python that is quoted in a script or a string, and imports the name there."""
    is_code = re.search(r"import \(?[\w ,]*$|@$", found.before) or found.after[:1] in "(.),"
    if found.qualifier or not (subject.is_global and is_code):
        return None
    for source in re.findall(rf"from ([\w.]+) import \(?[\w\s,]*?\b{subject.name}\b", code):
        if values := subject.index.resolver.dotted(f"{source}.{subject.name}", found.text.path):
            return subject.answer(values[-1])
    return None


def contexts(subject: Subject, found: Occurrence) -> list[Value]:
    """The class and the module that the Sphinx directives above a place have made current."""
    if found.text.path.endswith(".py"):
        return []
    resolver, above = subject.index.resolver, found.text.content[: found.start]
    module = resolver.layout.find(name) if (name := found.current_module) else None
    current: list[Value] = [module] if module else []
    for dotted in CLASS.findall(above)[-1:]:
        parts = dotted.split(".")
        paths = [resolver.dotted(dotted), *(resolver.members(m, parts)[1:] for m in current)]
        current[:0] = [path[-1] for path in paths if len(path) == len(parts)][:1]
    return current


def in_file_name(found: Occurrence) -> bool:
    """Part of a path, an address or a command's option."""
    lead = found.text.content[max(found.dotted[0] - 8, 0) : found.dotted[0]]
    return bool(FILE_START.search(lead) or FILE_END.match(found.after))


def _spelled(found: Occurrence) -> str:
    """The dotted name up to here, also where it is written as several adjacent strings."""
    written = found.text.content[found.dotted[0] : found.end]
    value = str(found.node.value) if isinstance(found.node, ast.Constant) else ""
    head, seen, _ = value.rpartition(written)
    is_continued = head and re.fullmatch(r"[\w.:]+", value) and value.count(written) == 1
    return head + seen if is_continued else written


def _by_ending(subject: Subject, qualifier: list[str]) -> Answer | None:
    written = ".".join(["", *qualifier])
    for symbol in subject.symbols:
        module = subject.index.layout.name(symbol.module.path)
        is_its_class = symbol.scope.names[-1:] == qualifier[-1:]
        if is_its_class or f".{module}".endswith(written):
            return Answer.of(subject.is_global or is_its_class)
    return Answer.NO if any(cls.name == qualifier[-1] for cls in subject.rivals) else None


def on_owner(subject: Subject, owner: Value) -> Answer | None:
    match subject.index.resolver.follow(owner):
        case Symbol() as symbol:
            things = subject.index.inference.value(symbol) or ()
            scopes = (thing.cls if isinstance(thing, Instance) else thing for thing in things)
            classes = (scope for scope in scopes if isinstance(scope, Scope) and scope.is_class)
            members = filter(None, (subject.attribute_of(cls) for cls in classes))
            return next((subject.answer(member) for member in members), None)
        case ModuleRef() as module:
            member = subject.member_of(module)
            return subject.answer(member) if member else None
    return Answer.NO


def _is_module(subject: Subject, found: Occurrence) -> bool:
    """In `yard.stow.stow`, and in `automodule:: yard.stow`, the first `stow` is the module."""
    wants_module = found.dotted[1] > found.end or re.search(r"mod|from |import|-m ", found.lead)
    dotted = ".".join([*found.qualifier, subject.name])
    return bool(wants_module and subject.index.layout.find(dotted, found.text.path))
