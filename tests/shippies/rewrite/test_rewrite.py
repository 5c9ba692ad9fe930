import pytest

from shippies.plan.types import Rewrite, Task
from shippies.rewrite import Site, find_sites, rewrite, validate
from shippies.tree import Tree


def rewritten(code, pattern, to, path="m.py", others=None, **keys):
    """The file's new text, and the lines of the sites that were left."""
    step = Rewrite(pattern=pattern, to=to, **keys)
    validate(step)
    tree = Tree.of({path: code, **(others or {})})
    change = rewrite(step, tree)
    return tree.after(change.edits).read(path).decode(), [f.line for f in change.findings]


# fmt: off
DONE = [
    ("sq($X)", "$X ** 2", "sq(w + 1); sq(w); sq(-1)", "(w + 1) ** 2; w ** 2; (-1) ** 2"),
    ("add($A, $B)", "$A + $B", "2 / add(p, q); (add(p, q)).x", "2 / (p + q); (p + q).x"),
    ("f($X)", "$X.real", "f(1); f(1.5)", "(1).real; 1.5.real"),
    ("f($X)", "$X", "f(a + b) * f(f(c))", "(a + b) * c"),
    ("f($X)", "$X and y", "f(a and b); f(a or b)", "a and b and y; (a or b) and y"),
    ("f($X)", "x = $X", "f(y := 1)", "x = (y := 1)"),
    ("return $X", "return f($X)", "def g():\n  return a, b", "def g():\n  return f((a, b))"),
    ("$D.has($K)", "$K in $D", "[*d.has(k)]; d.has(k) == 1", "[*(k in d)]; (k in d) == 1"),
    ("w($X)", "w(str($X))", "w(w(x))", "w(str(w(str(x))))"),
    ("p($$$A)", "p($$$A, n=2)", "p(); p(h,); p(*a, k=1)", "p(n=2); p(h, n=2); p(*a, k=1, n=2)"),
    ("p($$$A)", "p(0, $$$A)", "p(); p(a, b)", "p(0); p(0, a, b)"),
    ("p($$$A)", "p(0, $$$A, 1)", "p()", "p(0, 1)"),
    ("p($A, $$$B)", "q($$$B, $A)", "p(); p(1); p(1, 2)", "p(); q(1); q(2, 1)"),
    ("p($$$A, $B)", "q($B, $$$A)", "p(); p(1); p(1, 2, 3,)", "p(); q(1); q(3, 1, 2)"),
    ("p($$$A, None)", "p($$$A)", "p(None, 1); p(None, 1, None)", "p(None, 1); p(None, 1)"),
    ("p($$$A, k=$V, $$$B)", "q($V, $$$A, $$$B)", "p(1, k=2); p(k=2, z=3)", "q(2, 1); q(2, z=3)"),
    ("from a import $$$N", "from b import $$$N", "from a import x, y", "from b import x, y"),
    ("from a import $$$N", "from b import $$$N", "from a import (x, y)", "from b import (x, y)"),
    ("with a:\n  $$$B", "with b:\n  $$$B", "with a:\n  # c\n  f()", "with b:\n  # c\n  f()"),
    ("p($$$A)", "($$$A, 0)", "p(); p(a)", "(0,); (a, 0)"),
    ("p($$$A)", "($$$A,)", "p(); p(a)", "(); (a,)"),
    ("p($$$A)", "($$$A)", "p(); p(a); p(a, b)", "(); (a,); (a, b)"),
    ("p($$$A)", "p($$$A, n=2)", "p(\n  a,  # c\n  b,\n)", "p(\n  a,  # c\n  b,\n  n=2,\n)"),
    ("f($X)", "g($X)", "f(x for x in y); f(*a); f(k=1)", "g(x for x in y); g(*a); g(k=1)"),
    ("f($X)", "g($X, 0)", "f(x for x in y)", "g((x for x in y), 0)"),
    ("f($_, $X, $$$)", "g($X)", "f(1, 2, 3, 4)", "g(2)"),
    ("f($$$A)", "g($$$A)", "f((a for a in b), (c for c in d))",
     "g((a for a in b), (c for c in d))"),
    ("s($A, $B)", "t($B, $A)", "s(\n  a,  # c\n  b,\n)", "t(\n  b,\n  a,  # c\n)"),
    ("s($A, $B)", "assert $A == $B", "s(a,  # c\n  b)", "# c\nassert a == b"),
    ("s($A, $B)", "assert $A == $B", "s(a, b\n  .c())", "assert a == (b\n  .c())"),
    ("e($S)", "with k:\n    e($S)\n", 'if a:\n\te("""a\nb""")',
     'if a:\n\twith k:\n\t\te("""a\nb""")'),
    ("s($A)", "assert $A", "s(\n  b\n  .c()\n)", "assert (b\n  .c())"),
    ("e($S)", "a()\n\ne($S)", "if a:\r\n  e('é')\r\n", "if a:\r\n  a()\r\n\r\n  e('é')\r\n"),
    ("with k:\n  $$$B", "$$$B", "with k:\n  a()\n  if b:\n    c()\n", "a()\nif b:\n  c()\n"),
    ("if $C:\n  $$$B", "with k:\n  if $C:\n    $$$B", "if a:\n  b\n  c\n",
     "with k:\n  if a:\n    b\n    c\n"),
    ("f($X)", '$X["k"]', 'f"{f(d)}"', "f\"{d['k']}\""),
    ("str($X)", 'f"{$X}"', 'str(d["k"])', "f\"{d['k']}\""),
    ('getattr($O, "$N")', "$O.$N", 'getattr(a + b, "c")', "(a + b).c"),
    ("Optional[$X]", "$X | None", "def f(a: Optional[int]): ...", "def f(a: int | None): ..."),
    ("log($$$)", "", "log(1)\nif a:\n  log(2)\n  log(3)\nb\n", "if a:\n  pass\nb\n"),
    ("f($X)", "g($X)", "type T = int\nf(1)\n", "type T = int\ng(1)\n"),
    ("a.b($X)", "g($X)", "(a  # c\n .c(a\\\n.b(1)))", "(a  # c\n .c(g(1)))"),
]
LEFT = [
    ("if $C:\n  on()", "cool($C)", "if a:\n  on()\n  b()"),
    ("if $C:\n  on()", "cool($C)", "if a:\n  on()\nelse:\n  b()"),
    ("if $C:\n  $$$B", "while $C:\n  $$$B", "if a:\n  on()\nelse:\n  b()"),
    ("def f($A):\n  $$$B", "def g($A):\n  $$$B", "async def f(a):\n  pass"),
    ("$A < $B", "$B > $A", "a < b < c"),
    ("assert $A", "check($A)", "assert a, 'why'"),
    ("a = $B", "put($B)", "a = b = 1"),
    ("b = $B", "put($B)", "a = b = 1"),
    ("x[$A]", "x.get($A)", "x[a,]"),
    ("f($X)", "$X + 1", "f(*a)"),
    ("f($X)", "P($X).g()", "f(path=p)"),
    ("f($A, $B)", "g($B, $A)", "f(*a, b)"),
    ("f($$$A)", "f($$$A, n=2)", "f(n=1)"),
    ("f($X)", "y = $X", "g(f(1))"),
    ("f($X)", "a()\nb()", "if c: f(1)"),
    ("f($X)", "g($X)", 'f"{f(1)=}"'),
    ("f($X)", "g($X", "f(1)"),
    ("f($X)", "", "y = f(1)"),
    ('f("$S")', "g('$S')", 'f("it\'s")'),
    ('f("$S")', 'f"$S"', 'f("{a}")'),
    ('getattr($O, "$N")', "$O.$N", 'getattr(a, "b-c")'),
]
OTHER_LANGUAGES = [
    ("m.ts", "$A + $B", "n = 2 * s(a, b); m = s(a * b, c ? d : e);",
     "n = 2 * (a + b); m = a * b + (c ? d : e);"),
    ("m.js", "$A ** $B", "s(-a, b);", "(-a) ** b;"),
    ("m.js", "{a: $A, b: $B}", "f = () => s(1, 2);", "f = () => ({a: 1, b: 2});"),
    ("m.js", "t($B, $A)", "x = s(s(1, 2), a + b);", "x = t(a + b, t(2, 1));"),
    ("m.go", "$A - $B", "package m\nvar x = s(a, b-c)\n", "package m\nvar x = a - (b-c)\n"),
    ("m.rs", "$A - $B", "fn f() { s(a, b).g(); }", "fn f() { (a - b).g(); }"),
    ("m.c", "$A - $B", "int f() { return -s(a, b); }", "int f() { return -(a - b); }"),
    ("m.java", "$A - $B", "class M { int x = 2 * s(a, b); }", "class M { int x = 2 * (a - b); }"),
]
# fmt: on


@pytest.mark.parametrize(("pattern", "to", "code", "expected"), DONE)
def test_the_substitution_keeps_the_meaning(pattern, to, code, expected):
    assert rewritten(code, pattern, to) == (expected, [])


@pytest.mark.parametrize(("pattern", "to", "code"), LEFT)
def test_a_site_that_cannot_be_done_is_left_and_reported(pattern, to, code):
    assert rewritten(code, pattern, to) == (code, [1])


@pytest.mark.parametrize(("path", "to", "code", "expected"), OTHER_LANGUAGES)
def test_other_languages_get_brackets_where_needed(path, to, code, expected):
    language = path.partition(".")[2]
    assert rewritten(code, "s($A, $B)", to, path, language=language) == (expected, [])


def test_a_site_that_would_break_the_syntax_spares_the_others_and_has_its_real_line():
    idle = 'def a():\n    """\ndef b(): f(0)"""\n\n@d\ndef c():\n    x = [\n        1]\n'
    idle = idle.replace("f(0)", "0")
    code = f"{idle}def d():\n    f(1)\n    f(n=1)\n    f(2)\n"
    expected = f"{idle}def d():\n    f(1, n=2)\n    f(n=1)\n    f(2, n=2)\n"
    assert rewritten(code, "f($$$A)", "f($$$A, n=2)") == (expected, [11])


def test_a_bracket_that_closes_in_the_margin_hides_no_site():
    code = "def a():\n    x = [\n1,\n]\n    zap(1)\n"
    assert rewritten(code, "zap($X)", "g($X)") == (code.replace("zap", "g"), [])


def test_a_rule_may_have_constraints_and_numbers_given_as_text():
    place = {"nthChild": {"position": "1", "reverse": "true"}}
    rule = {"rule": {"pattern": "f($X)", **place}, "constraints": {"X": {"kind": "integer"}}}
    assert rewritten("[f(1), f(2)]; [f(a)]", "", "$X", rule=rule) == ("[f(1), 2]; [f(a)]", [])


EXISTS = "os.path.exists($P)", "Path($P).exists()"
PATHLIB = {"imports": ("from pathlib import Path",)}


def test_imports_come_and_go():
    code = '"""Doc."""\n\nimport os\n\n\ndef f(p):\n    return os.path.exists(p)\n'
    new = '"""Doc."""\n\nfrom pathlib import Path\n\n\ndef f(p):\n    return Path(p).exists()\n'
    assert rewritten(code, *EXISTS, **PATHLIB) == (new, [])


@pytest.mark.parametrize(
    "first", ["from trio import Path", "class Path: ...", "def f(Path):", "for a, Path in b:"]
)
def test_a_site_where_the_imported_name_is_taken_is_left(first):
    code = f"{first}\n{'  ' * first.endswith(':')}os.path.exists(p)\n"
    assert rewritten(code, *EXISTS, **PATHLIB) == (code, [2])


def test_an_import_that_another_module_takes_from_here_stays():
    others = {"n.py": "from m import old\n"}
    new, _ = rewritten("from lib import old\nold(1)\n", "old($X)", "$X", others=others)
    assert new == "from lib import old\n1\n"


def test_other_languages_get_their_imports_below_the_others():
    keys = {"language": "ts", "imports": ("import g from 'g';",)}
    new, _ = rewritten("import a from 'a';\nf(1);\n", "f($X)", "g($X)", "m.ts", **keys)
    assert new == "import a from 'a';\nimport g from 'g';\ng(1);\n"


def test_files_narrow_the_scope():
    tree = Tree.of(dict.fromkeys(["a/m.py", "a/n.py", "b/m.py"], "f(1)"))
    step = Rewrite(pattern="f($X)", to="$X", paths=("a",))
    assert list(rewrite(step, tree, ["a/m.py", "a/gone.py", "b/m.py"]).edits) == ["a/m.py"]


def test_a_site_is_found_in_a_file_that_is_not_utf_8():
    tree = Tree.of({"m.js": "// Grüße\nf(1)\n".encode("latin-1")})

    assert find_sites(tree, tree.paths, ["f($X)"], "javascript") == [Site("m.js", 2, 2, "f(1)")]


def test_sites_are_found_for_any_of_the_patterns():
    tree = Tree.of({"m.py": "f(\n1)\ng()\n# f(2)\n", "m.txt": "f(1)"})
    sites = find_sites(tree, tree.paths, ["f($X)", "g()"], "python")
    assert sites == [Site("m.py", 1, 2, "f(\n1)"), Site("m.py", 3, 3, "g()")]


@pytest.mark.parametrize(
    ("step", "says"),
    [
        (Rewrite(pattern="f($A)", to="g($DOCK)"), "DOCK"),
        (Rewrite(pattern="f($A", to="g"), "brackets"),
        (Rewrite(pattern="a\nb", to="g"), "Multiple"),
        (Rewrite(pattern="f", to="g", language="pyton"), "'python'"),
        (Rewrite(pattern="f", to="g", imports=("math",)), "import math"),
        (Rewrite(rule={"kind": "zz"}, to="g"), "zz"),
        (Rewrite(rule={"knd": "call"}, to="g"), "knd"),
        (Rewrite(rule={"rule": "call"}, to="g"), "cannot use"),
        (Task(prompt="p", where=("$$$A",)), "cannot use"),
    ],
)
def test_a_bad_step_is_refused_without_a_trace(step, says, capfd):
    with pytest.raises(ValueError, match=says) as error:
        validate(step)
    assert "backtrace" not in str(error.value)
    assert capfd.readouterr().err == ""
