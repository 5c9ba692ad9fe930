"""One group of an `optimize` step: a task's own loop, between a study and a proof."""

from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from shippies.errors import Rejected
from shippies.measure.proof import Proof
from shippies.plan.types import FASTER, Optimize
from subagents.crew import Crew
from subagents.job import GroupResult, Job
from subagents.optimize.dead_code import candidates
from subagents.optimize.prover import Prover
from subagents.optimize.study import Study, is_cold
from subagents.optimize.workload import write_workload
from subagents.validator import Prove


async def optimize(
    job: Job, crew: Crew, work: Callable[[Job, Prove], Awaitable[GroupResult]]
) -> GroupResult:
    step, surveyor, mask = job.step, crew.surveyor, crew.workspaces.secrets.mask
    assert isinstance(step, Optimize)
    benchmark = await surveyor.benchmark(job)
    try:
        profile = await surveyor.profile(job, benchmark)
    except Rejected as failure:
        return GroupResult("failed", reason=mask(f"before any edit, {failure}"))
    dead = await candidates(crew.workspaces.store.tree(job.commit), job.files, crew.workspaces)
    # The user's own prompt or agent may have other aims than the hot spots.
    has_own_aim = step.agent or step.prompt != FASTER or job.comment
    if is_cold(profile, job.files) and not dead and not has_own_aim:
        whose = "the benchmark spends" if step.benchmark else "the tests spend"
        return GroupResult("idle", job.commit, f"{whose} next to no time here")
    if not step.benchmark:
        try:
            benchmark = await write_workload(job, profile.within(job.files), crew, surveyor)
        except Rejected as failure:
            return GroupResult("idle", job.commit, mask(str(failure)), proof=Proof(benchmark))
        profile = await surveyor.profile(job, benchmark)

    study = Study(benchmark, profile, profile.within(job.files), dead)
    summary = f"profiled: {study.share:.1%} of the benchmark"
    crew.say(job.group, 0, "reader", summary, study.text())
    prover = Prover(job, crew, surveyor, study)
    # A model that is too weak for tools does best with the one sentence of the prompt.
    if step.agent or crew.models.protocol(step.tier) == "tools":
        step = replace(step, skills=tuple(dict.fromkeys(("optimize", *step.skills))))
    result = await work(
        replace(job, step=step, focus=study.focus, profile=study.text()), prover.prove
    )
    if result.status == "done":
        return result
    # Nothing was proved, which is no failure, and no attempt may be revived unmeasured.
    proof = Proof(benchmark, measurement=prover.measurement)
    return GroupResult("idle", job.commit, result.reason or "the editor left it", proof=proof)
