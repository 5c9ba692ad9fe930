"""A benchmark for one group, written by the model before any edit."""

from collections.abc import Sequence

from anyio import to_thread
from msgspec.structs import replace

from shippies.errors import Rejected
from shippies.guards.affected import affected
from shippies.guards.protected import test_files
from shippies.measure.observe import Spot
from shippies.measure.proof import Benchmark
from shippies.tree import Tree
from subagents.crew import Crew
from subagents.excerpts import Excerpt, clipped, fenced, fenced_blocks
from subagents.job import Job
from subagents.model import Call
from subagents.optimize.study import MOST_SPOTS, Surveyor
from subagents.reader import public, read, texts_of
from subagents.soul import prompt

SCRIPT = "workload.py"
COMMAND = (
    f'PYTHONPATH=.:src${{PYTHONPATH:+:$PYTHONPATH}} "$SHIPPIES_PYTHON" "$SHIPPIES_PROBE/{SCRIPT}"'
)
TRIES, LONGEST_RUN, LONGEST_REPLY = 3, 30, 1024


async def write_workload(
    job: Job, spots: Sequence[Spot], crew: Crew, surveyor: Surveyor
) -> Benchmark:
    """`spots` are where the tests spend their time. Raises `Rejected` if none runs the group."""
    request, fault = await _request(job, spots, crew), ""
    for number in range(TRIES):
        messages = [
            {"role": "system", "content": prompt("workload")},
            {"role": "user", "content": request + fault},
        ]
        call = Call(job.group, 0, "reasoning" if number else job.step.tier)
        reply = await crew.models.ask(call, messages, cap=LONGEST_REPLY)
        script = max(fenced_blocks(reply.text), key=len, default=reply.text)
        benchmark = Benchmark(COMMAND, given={SCRIPT: script.encode(errors="replace")})
        try:
            await surveyor.timer.once(benchmark, job.commit, LONGEST_RUN)
            if not any(s.name for s in (await surveyor.profile(job, benchmark)).within(job.files)):
                raise Rejected("it calls no function of these files. Import them: do not copy.")
        except Rejected as error:
            fault = f"\n\nYour last script was refused: {clipped(str(error), 800)}"
        else:
            crew.say(job.group, 0, "reader", "the model wrote a workload", script)
            return benchmark
    raise Rejected(f"the model wrote no workload that runs. Give a `benchmark`.{fault}")


async def _request(job: Job, spots: Sequence[Spot], crew: Crew) -> str:
    store, room = crew.workspaces.store, crew.models.window(job.step.tier)
    hot = [spot for spot in spots if spot.name][:MOST_SPOTS]
    focused = replace(job, focus=tuple(sorted((spot.path, spot.line) for spot in hot)))
    brief = (await read(focused, store, crew.config, crew.workspaces.secrets)).within(room)
    parts = [part.text() if isinstance(part, Excerpt) else part for part in brief.shown]
    tree = public(store.tree(job.commit), crew.config)
    names = sorted({spot.name.partition(".")[0] for spot in hot})
    parts += await to_thread.run_sync(_example, tree, job.files, names)
    return "\n\n".join([*parts, f"Write a script that exercises {', '.join(names or job.files)}."])


def _example(tree: Tree, files: Sequence[str], names: Sequence[str]) -> list[str]:
    """A test shows how the code is imported and called."""
    tests = texts_of(
        tree, sorted(t for t in affected(tree, files) or test_files(tree) if t in tree)
    )
    using = [path for path, text in tests.items() if any(name in text for name in names)]
    return [f"A test, {path}:\n{fenced(tests[path][:1500])}" for path in using[:1]]
