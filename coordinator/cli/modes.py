"""`fix`, `feature`, `scaffold` and `explain`."""

from typing import Annotated

import typer

from coordinator.cli.options import EditorOptions, RunOptions, gathering
from coordinator.cli.running import start
from shippies.errors import Refused

Wish = Annotated[str, typer.Argument(metavar="TEXT", help="The feature, in plain words.")]


@gathering
def fix(*, editor: EditorOptions, given: RunOptions) -> None:
    """Make the failing tests pass, without touching them.

    Example: shippies-coord fix --apply
    """
    from coordinator.modes.fix import task

    start(given.project(), editor.plan("fix", [task()]), given)


@gathering
def feature(text: Wish, *, editor: EditorOptions, given: RunOptions) -> None:
    """Add a feature, test first: tests that fail, and then the code that makes them pass.

    Example: shippies-coord feature "Add rebate(), a tenth of the fee."
    """
    from coordinator.modes.feature import tasks

    if not text.strip():
        raise Refused("The feature is blank. Say what should be added.")
    start(given.project(), editor.plan("feature", tasks(text)), given)
