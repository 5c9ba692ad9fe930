"""Changes that were each proved alone are measured once more, together."""

from msgspec.structs import replace

from coordinator.journal import Run
from coordinator.verdict import Verdict
from shippies.errors import Rejected
from shippies.measure.pairs import GAIN, Ratio, is_faster
from shippies.measure.timing import Timer
from shippies.tree import Finding
from shippies.workspace import Workspaces
from subagents.job import Measured


async def measured_whole(verdict: Verdict, run: Run, workspaces: Workspaces) -> Verdict:
    """The verdict, lowered where a step's merged changes are slower or print something else."""
    timer, findings = Timer(workspaces, run.state.plan.tests), []
    parents = [run.state.base, *(step.commit for step in verdict.steps)]
    for parent, step in zip(parents, verdict.steps, strict=False):
        if fault := await _fault(step.id, (parent, step.commit), verdict, run, timer):
            message = f"with all the changes of {step.id} together, {fault}"
            findings.append(Finding("merged-benchmark", workspaces.secrets.mask(message)))
    if not findings:
        return verdict
    return replace(verdict, status="REVIEW", findings=(*verdict.findings, *findings))


async def _fault(
    step: str, commits: tuple[str, str], verdict: Verdict, run: Run, timer: Timer
) -> str:
    kept = [part for part in verdict.parts if part.step == step and part.status == "done"]
    proofs = [part.proof for part in kept if part.proof]
    if not proofs or [commits] == [(part.parent, part.commit) for part in kept]:
        return ""
    event = run.state.merged.get(step)
    if not event or event.commit != commits[1]:
        benchmarks = [proof.benchmark for proof in proofs]
        try:
            _, measurement = await timer.compare(
                benchmarks[:1] if benchmarks[0].shared else benchmarks, commits, _is_settled
            )
        except Rejected as rejection:
            return str(rejection)
        run.emit(event := Measured(step, 0, measurement, commits[1]))
    is_slower = event.measurement.ratio < 1 / GAIN
    is_excused = any(proof.ground == "bug fix" for proof in proofs)
    return f"the benchmark is slower: {event.measurement}" if is_slower and not is_excused else ""


def _is_settled(own: Ratio, wall: Ratio) -> bool | None:
    """Faster, slower, or neither."""
    faster, slower = is_faster(own, wall), is_faster(own.inverse(), wall.inverse())
    return True if faster or slower or (faster, slower) == (False, False) else None
