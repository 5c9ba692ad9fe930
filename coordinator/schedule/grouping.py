"""Share a task's files out among groups."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from coordinator.parts import Group, group_id
from coordinator.schedule.order import roots
from shippies import scope
from shippies.guards.protected import is_protected, is_test
from shippies.guards.workload import named_by
from shippies.languages import is_code
from shippies.plan.types import Optimize, Task
from shippies.rewrite import find_sites
from shippies.tree import LINK, Tree

EXAMPLES, GROUPS_FOR_A_RULE = 3, 20


def handed_out(step: Task, tree: Tree, paths: Iterable[str], private: Sequence[str]) -> list[str]:
    """Those of `paths` that are the task's to change, and that match its `where` and `select`."""

    def editable(path: str) -> bool:
        if tree.mode(path) in (None, LINK) or tree.is_oversized(path):
            return False
        return not is_protected(path, tree) or (step.may_edit_tests and is_test(path, tree))

    in_scope = filter(scope.covers(step.paths, (*step.exclude, *private)), paths)
    files = list(filter(editable, in_scope))
    if isinstance(step, Optimize):
        fixed = named_by(step.benchmark, tree)
        files = [path for path in files if is_code(path) and path not in fixed]
    for patterns in filter(None, (step.where, step.select)):
        files = sorted({site.path for site in find_sites(tree, files, patterns, step.language)})
    return files


def groups_of(
    step: Task, tree: Tree, private: Sequence[str], upstream: Collection[Group] = ()
) -> list[Group]:
    """`upstream` groups are still to change their directories, so each of those gets a group."""
    name_of = _namer(step, tree)
    files: dict[str, list[str]] = defaultdict(list)
    for path in handed_out(step, tree, tree.paths, private):
        files[name_of(path)].append(path)
    after: dict[str, list[str]] = defaultdict(list)
    own = set(roots(step, tree))
    above = {folder for root in own for folder in scope.lineage(root)}
    for group in upstream:
        if group.name in above or not own.isdisjoint(scope.lineage(group.name)):
            after[group.name].append(group.id)
    names = sorted({*files, *after})
    if learns_a_rule(step, len(names)):
        for name in names[EXAMPLES:]:
            after[name] += [group_id(step.id, example) for example in names[:EXAMPLES]]
    return [Group(step.id, name, tuple(files[name]), tuple(after[name])) for name in names]


def learns_a_rule(step: Task, groups: int) -> bool:
    return step.induce and bool(step.where) and not step.agent and groups >= GROUPS_FOR_A_RULE


def _namer(step: Task, tree: Tree) -> Callable[[str], str]:
    if step.split == "owner":
        from shippies.owners import owner_finder

        return owner_finder(tree)
    if step.split == "directory":
        return scope.directory
    return lambda path: path if step.split == "file" else ""
