"""What is learnt of a group before any edit: its benchmark, its hot spots and its dead code."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from anyio import to_thread

from shippies import scope
from shippies.guards.protected import is_test
from shippies.guards.removals import Removable
from shippies.measure import observe
from shippies.measure.observe import Profile, Recording, Spot
from shippies.measure.proof import Benchmark
from shippies.measure.timing import Timer
from shippies.plan.types import Optimize
from shippies.suite.commands import DEFAULT
from subagents.job import Job
from subagents.once import Once
from subagents.optimize.dead_code import contents
from subagents.outside_agent import variables

MOST_SPOTS = 6
WARM = 0.001
"""Code with less of the benchmark's time than this is not worth a model's."""
HOT = 0.1
"""Of the group's own time."""


@dataclass(frozen=True)
class Study:
    benchmark: Benchmark
    profile: Profile
    spots: Sequence[Spot]
    """The group's own."""
    dead: Sequence[Removable]

    @property
    def share(self) -> float:
        return sum(spot.share for spot in self.spots)

    @property
    def focus(self) -> tuple[tuple[str, int], ...]:
        hot = [s for s in self.spots if s.name and s.share >= HOT * self.share][:MOST_SPOTS]
        return tuple(sorted((spot.path, spot.line) for spot in hot))

    def text(self) -> str:
        hot = [
            f"- {spot.path}:{spot.line} {spot.name}(): {spot.share:.1%}, calls: {spot.calls:,}"
            for spot in self.spots
            if spot.name
        ]
        lines = ["Hot spots, by share of the benchmark's time:", *hot[:MOST_SPOTS]] if hot else []
        lines += ["Dead code, which nothing refers to:"] if self.dead else []
        lines += [f"- {one.path}:{one.lines.start} {one.name}" for one in self.dead]
        return "\n".join(lines)


def is_cold(profile: Profile, files: Sequence[str]) -> bool:
    """A profile with no function in it, as of a program in another language, says nothing."""
    share = sum(spot.share for spot in profile.within(files) if spot.name)
    seen = any(spot.name for spot in profile.spots) and all(f.endswith(".py") for f in files)
    return seen and share < WARM


@dataclass(frozen=True)
class Surveyor:
    """Observes each benchmark once, however many groups share it."""

    timer: Timer
    _once: Once = field(default_factory=Once)

    async def benchmark(self, job: Job) -> Benchmark:
        """The step's own, or else the tests, which show what is worth a workload."""
        assert isinstance(job.step, Optimize)
        if not job.step.benchmark:
            commands = [f"( {command}\n)" for command in self.timer.tests.command or [DEFAULT]]
            return Benchmark("\n".join([*commands, "true"]), shared=True)
        tree = self.timer.workspaces.store.tree(job.commit)
        files = await self._once(job.commit, lambda: to_thread.run_sync(contents, tree))
        texts = [job.step.benchmark.encode(), *files.values()]
        shared = not any(b"SHIPPIES_FILES" in text for text in texts)
        return Benchmark(job.step.benchmark, variables(job), shared=shared)

    async def profile(self, job: Job, benchmark: Benchmark) -> Profile:
        tree = self.timer.workspaces.store.tree(job.commit)
        files = [path for path in tree.paths if path.endswith(".py")]
        return await self._once(
            ("profile", *self._key(job, benchmark)),
            lambda: observe.profile(self.timer, benchmark, job.commit, files),
        )

    async def recording(self, job: Job, benchmark: Benchmark) -> Recording:
        tree = self.timer.workspaces.store.tree(job.commit)
        paths = filter(scope.covers(job.step.paths), tree.paths) if benchmark.shared else job.files
        files = [path for path in paths if path.endswith(".py") and not is_test(path, tree)]
        return await self._once(
            ("record", *self._key(job, benchmark)),
            lambda: observe.record(self.timer, benchmark, job.commit, files),
        )

    @staticmethod
    def _key(job: Job, benchmark: Benchmark) -> Sequence[Hashable]:
        own = () if benchmark.shared else (job.group, *benchmark.given.values())
        return job.step.id, job.commit, *own
