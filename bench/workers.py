"""One edit in each of many directories, on Temporal workers: a worker's death, and the speed-up.

The model is scripted, so this measures the plumbing. The server, the remote and the workers are
real, and all on this machine. It needs the `temporal` program on PATH.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from bench.fanout import PROMPT, build, file_in, for_us
from bench.projects import IDENTITY, git
from tests.cluster import Cluster, Process, temporal_server, until
from tests.model_server import ModelServer

STEP = {"id": "port", "type": "task", "prompt": PROMPT, "where": "$X.__len__()", "induce": False}


@contextmanager
def staffed(address: str, root: Path, workers: int, jobs: int, delay: float):
    with (
        tempfile.TemporaryDirectory(dir=root.parent) as folder,
        ModelServer(for_us, delay) as model,
        Cluster(address, root, Path(folder)) as cluster,
    ):
        env = model.env | {"PATH": f"{root}/.venv/bin{os.pathsep}{os.environ['PATH']}"}
        for worker in [cluster.worker(env, "--jobs", str(jobs)) for _ in range(workers)]:
            worker.wait_for("Listening")
        yield cluster, model


def delivered(cluster: Cluster, run: Process) -> str:
    if run.wait():
        sys.exit(f"The run is no SUCCESS:\n{run.err.read_text()}{run.out.read_text()}")
    assert cluster.refs == [cluster.git("symbolic-ref", "HEAD").decode().strip()]
    (diff := cluster.start("diff")).wait()
    return diff.out.read_text()


def named(process: Process, ending: str = "") -> list[str]:
    return re.findall(rf"port:(shop\d+){ending}", process.err.read_text())


def survive(address: str, root: Path, directories: int, jobs: int) -> None:
    with staffed(address, root, 0, jobs, 0) as (cluster, model):
        local = delivered(cluster, cluster.start("run", "plan.yaml", env=model.env))
    assert local.count("diff --git") == directories
    with staffed(address, root, 3, jobs, 1) as (cluster, model):
        workers = list(cluster.processes)
        run = cluster.start("run", "plan.yaml", *cluster.options)
        until(lambda: len(named(run, ": changed")) >= directories // 3, 600)
        begun = len(named(workers[0]))
        until(lambda: len(named(workers[0])) > begun)
        workers[0].kill()
        finished = set(named(run, ": changed"))
        same = delivered(cluster, run) == local
        starts = Counter(group for worker in workers for group in named(worker))
        twice = {group for group, count in starts.items() if count > 1}
        asked = Counter(map(file_in, model.requests))
    print(f"One of three workers killed, with {len(finished)} of {directories} groups finished")
    print(f"- the same tree as a local run: {same}")
    print(f"- groups taken over: {len(twice)}; finished ones among them: {len(twice & finished)}")
    print(f"- requests made again: {asked.total() - len(asked)}\n", flush=True)
    if not same or not twice or twice & finished:
        sys.exit(1)


def scale(address: str, root: Path, jobs: int, delay: float) -> None:
    print(f"Each worker takes {jobs} groups at once, and a reply takes {delay:g} s\n")
    print("| workers | seconds | speed-up |\n|---|---|---|")
    seconds = {}
    for count in (1, 3):
        with staffed(address, root, count, jobs, delay) as (cluster, _):
            start = time.perf_counter()
            run = cluster.start("run", "plan.yaml", "--jobs", str(4 * jobs), *cluster.options)
            run.wait()
            seconds[count] = time.perf_counter() - start
            delivered(cluster, run)
        print(f"| {count} | {seconds[count]:.1f} | {seconds[1] / seconds[count]:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.workers", description=__doc__)
    parser.add_argument("parts", nargs="*", default=["survive", "scale"])
    parser.add_argument("--directories", type=int, default=60)
    parser.add_argument("--jobs", type=int, default=4, help="groups that a worker takes at once")
    parser.add_argument("--delay", type=float, default=10, help="seconds that a reply takes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp, temporal_server(Path(temp)) as address:
        root = Path(temp, "shops")
        build(root, options.directories)
        (root / "plan.yaml").write_text(json.dumps({"steps": [STEP]}))
        git(root, "add", "plan.yaml")
        git(root, *IDENTITY, "commit", "--quiet", "--message", "Plan the change")
        if "survive" in options.parts:
            survive(address, root, options.directories, options.jobs)
        if "scale" in options.parts:
            scale(address, root, options.jobs, options.delay)


if __name__ == "__main__":
    main()
