"""`runs`, `show`, `diff` and `clean`."""

import sys
import time
from typing import Annotated, Any

import typer

from coordinator.cli import context
from coordinator.cli.context import Json, RunId
from shippies.errors import Refused, did_you_mean


def runs(json: Json = False) -> None:
    """List this checkout's runs, newest first.

    Example: shippies-coord runs
    """
    from coordinator.report import overview
    from coordinator.terminal.text import marked
    from shippies.plural import count

    def line(run: dict[str, Any]) -> str:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run["created"]))
        facts = f"{when}  {count(run['files'], 'file'):>11}  {'applied' * run['applied']:7}"
        return marked(
            run["status"], f"{run['run']}  {run['status']:11}  {facts}  {run['name']}".rstrip()
        )

    journal = context.project().journal
    listed = [overview(run) for run in journal.open_all()][::-1]
    context.show(listed, json, lambda rows: "\n".join(map(line, rows)) or "No runs yet.")


def show(
    run: RunId = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Write the description of a pull request.")
    ] = False,
    atif: Annotated[
        bool, typer.Option("--atif", help="Write the run's trajectory, as ATIF JSON.")
    ] = False,
    json: Json = False,
) -> None:
    """Show a run: its steps, what was held back, and every finding.

    Example: shippies-coord show --json
    """
    from coordinator.report import report
    from coordinator.terminal.summary import summary

    project = context.project()
    stored = project.journal.open(run)
    if markdown and atif:
        raise Refused("--markdown and --atif are two formats. Choose one.")
    if atif:
        from coordinator.report.trajectory import trajectory

        print(context.as_json(trajectory(stored)))
    elif markdown:
        from coordinator.report.description import description

        context.show(
            {"markdown": description(project.store, stored)}, json, lambda d: d["markdown"]
        )
    else:
        context.show(report(stored), json, lambda _: summary(stored, everything=True))


def diff(
    run: RunId = None,
    held: Annotated[bool, typer.Option("--held", help="Only the held-back work.")] = False,
    group: Annotated[
        str | None, typer.Option(metavar="ID", help="One step or group, delivered or not.")
    ] = None,
    json: Json = False,
) -> None:
    """Print the delivered change as a patch. Held-back work follows, as comments.

    Example: shippies-coord diff --held
    """
    from coordinator.terminal.text import patch

    project = context.project()
    stored, store = project.journal.open(run), project.store
    verdict, parts = stored.state.verdict, stored.state.current_parts
    options = () if sys.stdout.isatty() else ("--binary",)  # So that `git apply` takes it.
    if group:
        chosen = [part for part in parts if group in (part.id, part.step)]
        if not chosen:
            hint = did_you_mean(group, [name for part in parts for name in (part.id, part.step)])
            raise Refused(f"Run {stored.id} has no step or group {group!r}.{hint}")
        patches = {
            "diff": b"".join(
                store.diff(p.parent, p.commit, *options, "--", *p.files) for p in chosen if p.files
            )
        }
    elif verdict is None:
        raise Refused(f"Run {stored.id} has no verdict yet. Name a finished group with --group.")
    else:
        patches = {"held": store.diff(verdict.commit, verdict.with_held, *options)}
        if not held:
            patches = {"diff": store.diff(stored.state.base, verdict.commit, *options), **patches}
    if json:
        print(
            context.as_json({name: data.decode(errors="replace") for name, data in patches.items()})
        )
        return
    text, *others = (data.decode(errors="surrogateescape") for data in patches.values())
    for other in filter(None, others):
        lines = ["Held back (as a patch: shippies-coord diff --held):", *other.split("\n")[:-1]]
        text += "".join(f"# {line}\n" for line in lines)
    sys.stdout.buffer.write(patch(text).encode(errors="surrogateescape"))


def clean(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="Runs to drop, applied or not.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Drop every run.")] = False,
    json: Json = False,
) -> None:
    """Free disk space. It drops the workspaces, and the runs with no work still to be applied.

    The latest run is kept, and so are the five latest applies, which can still be undone.

    Example: shippies-coord clean 7f3a9c
    """
    from coordinator.retention import clean
    from shippies.plural import count

    project = context.project()
    dropped = clean(project, names or [], everything=everything)
    result = {"dropped": dropped, "kept": project.journal.runs()}
    said = f"Dropped {count(len(dropped), 'run')}, kept {len(result['kept'])}."
    context.show(result, json, lambda _: said)
