import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.anchors import replace_anchor
from shippies.errors import Rejected


@pytest.mark.parametrize(
    ("text", "find", "replace", "expected"),
    [
        ("if a:\n    b()\n", "b()\n", "c()\nb()\n", "if a:\n    c()\n    b()\n"),
        ("if a:\n    b()\n", "b()", "c()\nb()", "if a:\n    c()\n    b()\n"),
        ("if a:\n    b()\n", "b()", "c()\n    b()", "if a:\n    c()\n    b()\n"),
        ("if a:\n    b()\n", "b()", "if c:\n    b()", "if a:\n    if c:\n        b()\n"),
        ("if a:\n    b\n    c\n", "b\n", "", "if a:\n    c\n"),
        ("if a:\n    b\n    c\n", "b\nc\n", "c\n\nb\n", "if a:\n    c\n\n    b\n"),
        ("if a:\n    b\n    c\n", "b\n    c", "c\n    b", "if a:\n    c\n    b\n"),
        ("if a:\n  b\n", "    b\n", "    b\nc\n", "if a:\n  b\nc\n"),
        (
            "if a:\n\tb\n",
            "if a:\n    b\n",
            "if a:\n    if c:\n        b\n",
            "if a:\n\tif c:\n\t\tb\n",
        ),
        ("a\nb\r\nc\n", "b\n", "b\nd\n", "a\nb\r\nd\r\nc\n"),
        ("a\r\nb", "b\n", "c\nd\n", "a\r\nc\r\nd"),
        ("a\nb\n", "a\n", "c", "c\nb\n"),
        ("if a:\n  b\nc\n", "if a:\n  b\n  c\n", "if a:\n  d\n  c\n", "if a:\n  d\nc\n"),
        ("n = 1.5\nn = 1\n", "n = 1", "n = 2", "n = 1.5\nn = 2\n"),
        ("x = f(a,b)  # c\n", "f( a, b )", r"g(\1)", "x = g(\\1)  # c\n"),
        ("a = 1\na  = 1\n", "a = 1", "b", "b\na  = 1\n"),
    ],
)
def test_the_match_is_replaced_in_the_style_of_the_file(text, find, replace, expected):
    assert replace_anchor("m", text, find, replace) == expected


@pytest.mark.parametrize(
    ("text", "find", "says"),
    [
        ("x\nif n < cap:\n", "if n <= cap:", "m:2:\n  if n < cap:"),
        ("base_rate = 10\n", "rate = 1", "not there"),
        ("ab\n", "a b", "not there"),
        ("a\na\na\n", "a\na\n", "2 places"),
        ("a\n", " \n", "blank"),
    ],
)
def test_anything_but_one_match_is_rejected(text, find, says):
    with pytest.raises(Rejected, match=says):
        replace_anchor("m", text, find, "z")


@given(st.lists(st.sampled_from(["", "  ", "\t"]), min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_no_byte_outside_the_match_moves(indents, newline):
    text = "".join(f"{indent}v{n} = 1{newline}" for n, indent in enumerate(indents))
    name = f"v{len(indents) // 2}"
    new = replace_anchor("m", text, f"{name}=1\n", f"{name} = 2\n")
    assert new == text.replace(f"{name} = 1", f"{name} = 2")
