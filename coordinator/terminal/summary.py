"""The closing summary: what was delivered, what was held back and why, and what to type next."""

from collections.abc import Iterator, Sequence

from coordinator.journal import Run
from coordinator.journal.state import State
from coordinator.parts import Part
from coordinator.report import projection
from coordinator.terminal.speedups import table
from coordinator.terminal.text import duration, findings, indented, marked, paint
from coordinator.verdict import StepVerdict, Verdict
from coordinator.words import harmless, spent, tested
from shippies.plural import count

FINDINGS_SHOWN, REASON_LINES, GROUP_LINES = 20, 40, 5


def summary(run: Run, *, everything: bool = False) -> str:
    state, verdict = run.state, run.state.verdict
    title = f"{run.status}  run {run.id}  {state.plan.name}".rstrip()
    lines = [marked(run.status, title), ""]
    if verdict is None:
        lines += [f"  {count(len(state.parts), 'group')} finished so far."]
    elif verdict.error:
        lines += indented(verdict.error, 2)
    else:
        width = max(len(step.id) for step in verdict.steps)
        for step in verdict.steps:
            lines += _step(step, verdict, width, everything)
        lines += table(state, everything=everything)
        lines += findings(verdict.findings, None if everything else FINDINGS_SHOWN)
        lines += ["", *_figures(state, verdict)]
    if commands := list(_next(run)):
        lines += ["", "Next:"]
        width = max(len(command) for command, _ in commands)
        lines += [f"  {paint(f'shippies-coord {c:{width}}', 'cyan')}  {why}" for c, why in commands]
    return "\n".join(lines)


def _step(step: StepVerdict, verdict: Verdict, width: int, everything: bool) -> Iterator[str]:
    parts = [part for part in verdict.parts if part.step == step.id]
    own = [part.status for part in parts if part.status != "idle" or part.proof]
    facts = [f"{count(len(step.files), 'file')} delivered"] if step.files else []
    if len(own) > 1:
        facts.append(f"{own.count('done')} of {len(own)} groups")
    if "held" in own:
        facts.append(f"{own.count('held')} held back" if len(own) > 1 else "held back by the gate")
    head = marked(step.status, f"{step.id:{width}}  {step.status:7}")
    yield f"  {head}  {', '.join(facts)}".rstrip()
    reason = step.reason if everything else _abridged(step.reason, parts)
    yield from indented(reason, 6) if reason else ()
    if reason != step.reason:
        yield "      and more: shippies-coord show"


def _abridged(reason: str, parts: Sequence[Part]) -> str:
    """So that one group's traceback does not crowd out why the others failed."""
    for cause in {part.reason for part in parts if part.written}:
        reason = reason.replace(cause, "\n".join(cause.split("\n")[:GROUP_LINES]))
    return "\n".join(reason.split("\n")[:REASON_LINES])


def _figures(state: State, verdict: Verdict) -> Iterator[str]:
    if verdict.tests.passed or verdict.tests.failed:
        yield f"  {tested(verdict)}."
    if state.total_usage.requests:
        yield f"  Model: {spent(state.total_usage)}."
    if (projected := projection(state)) and projected.requests:
        yield f"  Projected for all groups: {spent(projected)}."
    for step, rule in state.rules.items():
        yield harmless(f"  Rule learnt for {step}: {rule.pattern} → {rule.to}")
    seconds, runs = duration(sum(state.seconds.values())), count(state.suite_runs, "run")
    yield f"  Time: {seconds}, with {runs} of the whole suite. Isolation: {state.isolation}."
    if state.groups == {"fix": ()} and state.plan.name == "fix" and verdict.status == "SUCCESS":
        yield "  No test fails, so there is nothing to fix."
    elif verdict.commit == state.base:
        yield "  Nothing is delivered."


def _next(run: Run) -> Iterator[tuple[str, str]]:
    state, verdict = run.state, run.state.verdict
    if state.applied:
        yield f"undo {run.id}", "take the change back out of the working tree"
    elif verdict is None or verdict.error:
        if not run.live or verdict:
            yield f"resume {run.id}", "go on from where it stopped"
    else:
        if verdict.with_held != state.base:
            yield f"diff {run.id}", "read the change"
        if state.branches:
            yield f"show {run.id} --markdown", "write the description of a pull request"
        elif verdict.commit != state.base:
            accept = " --accept-review" if verdict.status == "REVIEW" else ""
            yield f"apply {run.id}{accept}", "write what is delivered into the working tree"
        if state.unfinished:
            yield (
                f"resume {run.id}",
                "work the groups that are left (raise the cap, if one was hit)",
            )
