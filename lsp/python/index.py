"""All that is known of one tree, worked out as it is asked for."""

from pathlib import Path

from lsp.python.classes import Classes
from lsp.python.infer import Inference
from lsp.python.libraries import Libraries
from lsp.python.project import Project
from lsp.python.resolve import Resolver


class Index:
    def __init__(self, project: Project, root: Path) -> None:
        """`root` is the checkout, whose environment holds the libraries."""
        self.project, self.layout = project, project.layout
        self.libraries = Libraries(project, root)
        self.resolver = Resolver(project, self.libraries.is_missing)
        self.classes = Classes(self.resolver)
        self.inference = Inference(self.classes)
