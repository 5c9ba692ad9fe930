"""`worker`."""

from typing import Annotated

import typer

from coordinator.cli import context
from coordinator.cli.context import NoSandbox
from coordinator.cli.options import Jobs, RunOptions


def worker(
    temporal: Annotated[str, typer.Option(metavar="ADDRESS", help="The Temporal server.")],
    remote: Annotated[str, typer.Option(metavar="URL", help="The git remote for commits.")],
    jobs: Jobs = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Work for runs on other machines. Start it in a clone, with the same two options as they.

    Example: shippies-coord worker --temporal temporal.internal:7233 --remote origin
    """
    from functools import partial

    import anyio

    options = RunOptions(jobs=jobs, temporal=temporal, remote=remote).stored()
    if not options.temporal:
        raise typer.BadParameter("--temporal needs an address.")

    from coordinator.temporal.worker import serve

    where = (context.root(), options.temporal, options.remote)
    anyio.run(partial(serve, *where, options.jobs, sandbox=not no_sandbox))
