import pytest

from shippies.guards.diff import Diff
from shippies.guards.removals import only_prunes, removed, without
from shippies.guards.state import new_state
from shippies.guards.workload import lightened, named_by
from shippies.tree import File, Tree

PLAIN = "def f(x):\n    return x\n"
CLASS = (
    "class C:\n    def __init__(self):\n        self.items = []\n\n    def f(self, x):\n        "
)


def diff(old, new, path="m.py", **others):
    tree = Tree.of({path: old, **{f"{name}.py": text for name, text in others.items()}})
    return Diff.of(tree, {path: File(new.encode())})


@pytest.mark.parametrize(
    "new",
    [
        f"import functools\n@functools.lru_cache(maxsize=9)\n{PLAIN}",
        f"from functools import cache as quick\n@quick\n{PLAIN}",
        f"{PLAIN}f = functools.cache(f)\n",
        "SEEN = {}\ndef f(x):\n    seen = SEEN\n    return seen.setdefault(x, x)\n",
        "SEEN = {0: 0}\ndef f(x):\n    SEEN[x] = x\n",
        "def f(x, seen={}):\n    return x\n",
        "def f(x):\n    global last\n    last = x\n",
        "def f(x):\n    f.last = x\n",
        "def f(x):\n    globals()['last'] = x\n",
        "def f(x):\n    open('/tmp/last', 'w').write(x)\n",
        "def g():\n    seen = {}\n    def f(x):\n        seen[x] = x\n    return f\nf = g()\n",
    ],
)
def test_a_cache_is_a_finding(new):
    assert "cache" in next(new_state(diff(PLAIN, new))).message


def test_a_cache_on_an_object_is_a_finding():
    assert list(new_state(diff(f"{CLASS}return x\n", f"{CLASS}self.last = x\n")))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (PLAIN, "def f(x):\n    seen = {}\n    seen[x] = x\n    return seen\n"),
        (PLAIN, "WORD = re.compile('w')\nODD = {1, 3}\ndef f(x):\n    return x in ODD\n"),
        (
            PLAIN,
            "def f(x):\n    @cache\n    def g(n): ...\n    return g(x)\n",
        ),
        (PLAIN, "import numpy as np\ndef f(x):\n    return np.add(x, 1)\n"),
        (f"@cache\n{PLAIN}", "@cache\ndef f(x):\n    return +x\n"),
        (f"{CLASS}self.items += [x]\n", f"{CLASS}self.items.append(x)\n"),
    ],
)
def test_constants_locals_and_old_state_are_no_cache(old, new):
    assert not list(new_state(diff(old, new)))


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("python speed.py --data=yard/data.py", {"speed.py", "yard/data.py"}),
        ("cd yard && python ./data.py", {"yard/data.py"}),
        ("python -m yard", {"yard/__main__.py"}),
        ("pytest speed.py::test_it", {"speed.py"}),
        ("python 'my bench.py'", {"my bench.py"}),
        ("python -c 'import yard.data' yard $SHIPPIES_FILES", set()),
    ],
)
def test_the_files_that_a_command_names(command, named):
    paths = ["speed.py", "yard/data.py", "yard/__main__.py", "my bench.py"]
    assert named_by(command, Tree.of(dict.fromkeys(paths, ""))) == named


@pytest.mark.parametrize(
    ("change", "read"),
    [
        (diff("1 2 3", "1", "data.txt"), ()),
        (diff(PLAIN, f"{PLAIN}\n"), {"m.py"}),
        (diff("ROWS = [1, 2]\n", "ROWS = [1]\n"), ()),
        (diff(f"N = 9\n{PLAIN}", f"N = 1\n{PLAIN}", speed="from m import N"), ()),
        (diff(*(f"{PLAIN}if __name__ == '__main__':\n    f({n})\n" for n in (9, 1))), ()),
    ],
)
def test_the_workload_cannot_be_made_lighter(change, read):
    assert "cannot be changed" in next(lightened(change, "python speed.py", "", read))


def test_a_table_of_the_code_itself_may_change():
    change = diff(f"STOP = ['a']\n{PLAIN}", f"STOP = {{'a'}}\n{PLAIN}", speed="from m import f")
    assert not list(lightened(change, "python speed.py", "", ()))


@pytest.mark.parametrize(
    ("old", "new", "is_pruning"),
    [
        (f"import yaml\n{PLAIN}def g():\n    return yaml\n", PLAIN, True),
        (f"import os\n{PLAIN}", PLAIN, True),
        (f"{PLAIN}    print(x)\n", PLAIN, True),
        ("class C:\n    def g(self):\n        return 1\n", "class C:\n    pass\n", True),
        (f"import plugin\n{PLAIN}", PLAIN, False),
        (f"{PLAIN}    yield\n", PLAIN, False),
        (f"{PLAIN}@app.route('/')\ndef g():\n    return 1\n", PLAIN, False),
        (f"{PLAIN}HOOK = register(f)\n", PLAIN, False),
        (
            "class C(Visitor):\n    def on(self):\n        return 1\n",
            "class C(Visitor): ...",
            False,
        ),
        (f"{PLAIN}def g():\n    return 1\n", "def f(x):\n    return -x\n", False),
        (f"# A comment.\n{PLAIN}", PLAIN, False),
    ],
)
def test_what_counts_as_only_removing_code(old, new, is_pruning):
    (revision,) = diff(old, new).revisions
    assert only_prunes(revision, without(revision.old, removed(revision))) == is_pruning
