"""The `shippies-coord` command. Each command imports what it needs when it is called."""

import gc
import io
import os
import re
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from coordinator.cli import (
    applying,
    check,
    demo,
    doctor,
    history,
    modes,
    plan,
    running,
    symbol,
    ui,
    worker,
)
from shippies.errors import Refused, Unavailable, first

app = typer.Typer(
    name="shippies-coord",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    running.run,
    check.check,
    modes.fix,
    modes.feature,
    modes.scaffold,
    modes.explain,
    modes.optimize,
    applying.review,
    applying.apply,
    applying.undo,
    running.resume,
    history.runs,
    history.show,
    history.diff,
    history.clean,
    ui.ui,
    worker.worker,
    plan.plan,
    doctor.doctor,
    check.schema,
    demo.demo,
):
    # Left to itself, typer cuts the first sentence short in lists of commands.
    app.command(short_help=re.split(r"(?<=\.)\s", command.__doc__ or "")[0])(command)
app.add_typer(symbol.app, name="symbol")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"shippies-coord {version('shippies')}")
        raise typer.Exit


@app.callback()
def options(
    folder: Annotated[
        Path | None,
        typer.Option(
            "-C", metavar="DIR", exists=True, file_okay=False, help="Work as if started in DIR."
        ),
    ] = None,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Make a large change to a large repository, and prove it with the project's own tests.

    Example: shippies-coord run plan.yaml
    """
    if folder:
        os.chdir(folder)


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file name need not be UTF-8.
    # Most of our objects belong to modules, and searching those for garbage slows every import.
    gc.set_threshold(100_000)
    try:
        app(_in_place(sys.argv[1:]))
    except Exception as error:
        sys.exit(_explained(error))
    finally:
        gc.freeze()  # Or the interpreter searches them all once more as it exits.


def _in_place(words: list[str]) -> list[str]:
    """`-C DIR` and `--json` may stand on either side of the command's name."""
    end = words.index("--") if "--" in words else len(words)
    front = words[:end]
    if "-C" in front[:-1]:
        at = front.index("-C")
        front = [*front[at : at + 2], *front[:at], *front[at + 2 :]]
    if "--json" in front[: 3 if front[:1] == ["-C"] else 1]:
        front.append(front.pop(front.index("--json")))
    return [*front, *words[end:]]


def _explained(error: BaseException) -> int:
    """Say what went wrong, and return the exit code. Never 1, which means REVIEW."""
    from coordinator.words import say

    cause = first(error)
    if isinstance(cause, Refused | Unavailable | OSError):
        say(str(cause))
        return 2 if isinstance(cause, Refused) else 3

    import traceback

    traceback.print_exception(error)
    say("This is a fault in shippies-coord. Finished work is kept for `resume`.")
    return 3
