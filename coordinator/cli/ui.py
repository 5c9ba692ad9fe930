"""`ui`."""

from typing import Annotated

import typer

from coordinator.cli import context
from coordinator.cli.context import NoSandbox


def ui(
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default=False, help="Default: any that is free.")
    ] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Open no browser.")] = False,
    no_sandbox: NoSandbox = False,
) -> None:
    """Serve the review page on loopback: watch runs, read and approve changes, start work.

    The first line printed is its address, with the access token.

    Example: shippies-coord ui --port 8400 --no-open
    """
    from coordinator.web.serve import serve

    serve(context.project(sandbox=not no_sandbox), port, open_browser=not no_open)
