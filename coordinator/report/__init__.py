"""A run as the JSON that scripts read."""

from typing import Any

import msgspec

from coordinator.journal import Run
from coordinator.journal.state import State
from coordinator.report.speedups import speedups
from coordinator.verdict import Counts
from subagents.job import Usage


def report(run: Run) -> dict[str, Any]:
    state, verdict = run.state, run.state.verdict
    content = {
        "version": 1,
        "run": run.id,
        "name": state.plan.name,
        "status": run.status,
        "error": verdict.error if verdict else "",
        "steps": [
            {"id": step.id, "status": step.status, "files": step.files, "reason": step.reason}
            for step in (verdict.steps if verdict else ())
        ],
        "groups": [
            {
                "id": part.id,
                "step": part.step,
                "name": part.name,
                "status": part.status,
                "files": part.files,
                "reason": part.reason,
                "usage": state.usage.get(part.id, Usage()),
            }
            for part in state.current_parts
        ],
        "tests": {
            **msgspec.structs.asdict(verdict.tests if verdict else Counts()),
            "suite_runs": state.suite_runs,
        },
        "findings": verdict.findings if verdict else (),
        **msgspec.structs.asdict(speedups(state)),
        "rules": state.rules,
        "usage": state.total_usage,
        "projected_usage": projection(state),
        "isolation": state.isolation,
        "applied": state.is_applied,
        "branches": state.branches,
        "seconds": {
            "total": round(sum(state.seconds.values()), 2),
            **{phase: round(seconds, 2) for phase, seconds in state.seconds.items()},
        },
    }
    plain: dict[str, Any] = msgspec.to_builtins(content)
    return plain


def projection(state: State) -> Usage | None:
    """What every group of a sampled run would use, at each task's rate so far."""
    if not state.options.sample:
        return None
    total = Usage()
    for groups in state.groups.values():
        paid = [state.usage[group.id] for group in groups if group.id in state.usage]
        used, scale = sum(paid, Usage()), len(groups) / max(1, len(paid))
        counts = (used.requests, used.input_tokens, used.output_tokens)
        requests, read, written = (round(count * scale) for count in counts)
        total += Usage(requests, read, written, used.cost * scale)
    return total


def overview(run: Run) -> dict[str, Any]:
    """A run in a list of runs."""
    state = run.state
    steps = state.verdict.steps if state.verdict else ()
    return {
        "run": run.id,
        "name": state.plan.name,
        "status": run.status,
        "created": state.created,
        "files": len({path for step in steps for path in step.files}),
        "applied": state.is_applied or bool(state.branches),
    }
