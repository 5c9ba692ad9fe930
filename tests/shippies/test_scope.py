import pytest

from shippies.owners import owner_finder
from shippies.scope import root_of, select
from shippies.tree import Tree

TREE = Tree.of(dict.fromkeys(["a.py", "app/b.py", "app/[id]/c.ts", "apple/d.py", "x/app/e.py"], ""))


@pytest.mark.parametrize(
    ("paths", "exclude", "chosen"),
    [
        (["app"], [], ["app/[id]/c.ts", "app/b.py"]),
        (["app/[id]"], [], ["app/[id]/c.ts"]),
        (["*.py"], ["app*"], ["a.py"]),
        (["*/*.py"], [], ["app/b.py", "apple/d.py"]),
        (["."], ["app", "**/e.py"], ["a.py", "apple/d.py"]),
    ],
)
def test_paths_are_files_directories_or_globs(paths, exclude, chosen):
    assert select(TREE, paths, exclude) == chosen
    assert all(root_of(paths[0]) == "." or path.startswith(root_of(paths[0])) for path in chosen)


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("main.go", "@all"),
        ("deep/x.js", "@web a@example.invalid"),
        ("docs/a.md", "@docs"),
        ("docs/guide/a.md", "@all"),
        ("x/apps/y/z.js", "@org/apps"),
        ("apps/free/z.py", "unowned"),
        ("my files/größe.txt", "@spaces"),
        ("a.c", "@all"),
    ],
)
def test_the_last_valid_matching_line_names_the_owner(path, owner):
    lines = [
        "\ufeff* @all",
        "*.js  @web a@example.invalid # the page",
        "docs/* @docs ",
        "apps/ @org/apps",
        "/apps/free",
        r"my\ files/ @spaces",
        "*.[ch] @invalid",
        "*.go nobody",
    ]
    tree = Tree.of({".github/CODEOWNERS": "\r\n".join(lines), "CODEOWNERS": "* @ignored"})
    assert owner_finder(tree)(path) == owner
