import pytest

from shippies.errors import Refused
from shippies.owners import owner_finder
from shippies.scope import root_of, select
from shippies.tree import Tree

TREE = Tree.of(dict.fromkeys(["a.py", "app/b.py", "app/[id]/c.ts", "apple/d.py", "x/app/e.py"], ""))


@pytest.mark.parametrize(
    ("paths", "exclude", "chosen"),
    [
        (["app"], [], ["app/[id]/c.ts", "app/b.py"]),
        (["app/[id]"], [], ["app/[id]/c.ts"]),
        (["app"], ["app/[user-id]", "[!b].ts"], ["app/b.py"]),
        (["app/**"], ["*a" * 40 + "b", "**/[^a-b].*"], ["app/b.py"]),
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


@pytest.mark.parametrize("line", ["/größe/\xa0@a\xa0", "/gro\u0308ße/ @a", "* @b\r/größe/\t@a"])
def test_codeowners_is_read_however_it_was_typed(line):
    assert owner_finder(Tree.of({"CODEOWNERS": line}))("größe/a.py") == "@a"


def test_a_line_that_github_would_skip_is_named(caplog):
    assert owner_finder(Tree.of({"CODEOWNERS": "* @all\n*.py @a, @b"}))("a.py") == "@all"
    assert "CODEOWNERS:2: '@a,' is not @user" in caplog.text


def test_codeowners_in_utf_16_is_refused():
    with pytest.raises(Refused, match="CODEOWNERS:1: this is not UTF-8"):
        owner_finder(Tree.of({"CODEOWNERS": "* @all".encode("utf-16")}))
