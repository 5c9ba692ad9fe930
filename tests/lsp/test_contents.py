from lsp.python.contents import Packed
from lsp.python.project import Project
from shippies.tree import File, Tree


def test_files_past_the_allowance_are_compressed_and_read_the_same(monkeypatch):
    monkeypatch.setattr("lsp.python.contents.KEPT_PLAIN", 10)
    project = Project(Tree.of({"a.py": "fee = 1\n", "b.py": "from a import fee\n", "c.md": "x"}))

    assert [text.path for text in project.containing("fee")] == ["a.py", "b.py"]
    assert [isinstance(data, Packed) for data in project.code.kept.values()] == [False, True]
    later = project.after({"a.py": File(b"")})
    assert dict(later.code) == {"a.py": b"", "b.py": b"from a import fee\n"}
