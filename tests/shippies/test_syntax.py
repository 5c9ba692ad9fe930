import os

import pytest

from shippies.parallel import spread
from shippies.syntax import broken
from shippies.tree import File, Tree

CASES = [
    ("m.py", "x = 1\n", "x = 1\nreturn x\n"),
    ("m.json", "[1,\n2]", "[1,\n2 3]"),
    ("m.toml", "a = 1\n", "a = 1\nb =\n"),
    ("m.yaml", "a: !Ref b\n", "a: 1\nb: c: d\n"),
    ("m.ts", "f('');\n", "f(1);\nf(1;\n"),
    ("tsconfig.json", "// c\n{}", "// c\n{"),
]


@pytest.mark.parametrize(("path", "good", "bad"), CASES)
def test_only_a_file_that_parsed_before_or_is_new_can_be_broken(path, good, bad):
    edits = {path: File(bad.encode())}
    assert broken(Tree.of({path: good}), edits).startswith(f"{path}:2: syntax error")
    assert broken(Tree.of({}), edits)
    assert broken(Tree.of({path: bad}), edits) is None
    assert broken(Tree.of({}), {path: File(good.encode())}) is None


def test_newer_python_is_judged_by_its_grammar_and_may_move():
    new = b"type T = int\n"
    tree = Tree.of({"m.py": new})
    assert broken(tree, {"m.py": File(new + b"f(1)\n")}) is None
    assert broken(tree, {"m.py": File(new + b"f(1\n")})
    assert broken(tree, {"m.py": None, "n.py": File(new)}) is None


def test_the_work_of_a_worker_that_dies_is_still_done():
    files, parent = dict.fromkeys("abcd", bytes(200_000)), os.getpid()
    done = spread(lambda path: path.upper() if os.getpid() == parent else os._exit(1), files)
    assert done == spread(str.upper, files) == {path: path.upper() for path in files}
