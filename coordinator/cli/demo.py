"""`demo`."""

from pathlib import Path
from typing import Annotated

import typer

from shippies.errors import Refused

EXAMPLE = Path(__file__).parents[1] / "example"


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A new folder for it. Default: a temporary one."),
    ] = None,
) -> None:
    """Run a plan on a small bundled monorepo. No model is needed, and the gate catches one step.

    Example: shippies-coord demo
    """
    import tempfile

    from coordinator.cli.running import work
    from coordinator.journal.events import Options
    from coordinator.project import Project
    from coordinator.run import begin
    from coordinator.terminal.summary import summary
    from shippies.plan.load import load_plan

    root = (folder or Path(tempfile.mkdtemp(prefix="shippies-demo-"), "shop")).resolve()
    _set_up(root)
    print(
        f"The example is in {root}. Its plan.yaml:\n\n{(root / 'plan.yaml').read_text()}",
        flush=True,
    )
    project = Project(root)
    run = begin(project, load_plan(root / "plan.yaml"), Options())
    work(project, run, Options())
    verdict = run.state.verdict
    assert verdict
    print(f"\n{summary(run)}\n\nThose work in the example's folder: cd {root}")
    raise typer.Exit(3 if verdict.error else 0)


def _set_up(root: Path) -> None:
    """A git checkout with an environment of its own, which borrows our pytest."""
    import shutil
    import venv
    from importlib.metadata import distribution

    from coordinator.modes.scaffold import first_commit
    from shippies.git import Git

    if root.exists():
        raise Refused(f"{root} exists already. Name a new folder.")
    shutil.copytree(
        EXAMPLE, root, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile
    )
    (root / ".gitignore").write_text(".venv/\n__pycache__/\n.pytest_cache/\n")
    venv.create(root / ".venv", symlinks=True)
    [packages] = root.glob(".venv/lib/python*/site-packages")
    (packages / "pytest.pth").write_text(f"{distribution('pytest').locate_file('')}\n")
    Git(root).without_config()("init", "--quiet", "--initial-branch=main")
    first_commit(root, "Open the shop")
