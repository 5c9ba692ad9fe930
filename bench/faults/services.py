"""What a run depends on fails: the model's server, a language server, a worker."""

import json
import random
import re
import subprocess
import time
from collections.abc import Iterator
from itertools import count as numbers
from itertools import islice

from bench.faults import checks, processes, shop
from bench.faults.checks import LOST, Case, exited
from bench.faults.scene import ISOLATIONS, JOBS, PATIENCE, RUN, Command, Scene, port, scene_of
from tests.cluster import temporal_server
from tests.model_server import Raw

TILL = """\
class Till:
    def rate(self):
        return 1


class Clock:
    def rate(self):
        return 2


TOTAL = {"a": Till()}["a"].rate()
"""
HALF_RENAMED = TILL.replace("rate", "price", 1)
RENAMED = HALF_RENAMED.replace(".rate", ".price")
RENAME = {"type": "rename", "symbol": "lib.till.Till.rate", "to": "price"}


def cut_off(request, chance: random.Random) -> Raw:
    """The start of the right reply, and then the connection closes."""
    [(name, arguments)] = port(request).calls
    call = {"id": "a", "function": {"name": name, "arguments": json.dumps(arguments)}}
    body = json.dumps({"choices": [{"message": {"tool_calls": [call]}}]}).encode()
    sent = body[: chance.randrange(1, len(body))]
    # A proxy may pass the part on as if it were whole.
    length = chance.choice([len(body), len(sent)])
    return Raw(200, sent, {"Content-Length": length, "Connection": "close"})


def model(chance: random.Random) -> Iterator[Case]:
    for isolation in ISOLATIONS:
        with scene_of(isolation, "model") as scene:
            _cut(scene, {chance.randrange(len(shop.GROUPS))}, chance)
            problems = list(checks.delivers(scene, scene(*RUN), 0))
            yield Case("a reply cut off", isolation, problems)
            scene.restore()
            _cut(scene, range(chance.randrange(1, len(shop.GROUPS)), 1000), chance)
            problems = list(exited(scene(*RUN), 3))
            scene.server.script = port
            problems += checks.recovers(scene)
            yield Case("every reply cut off, from one on", isolation, problems)


def _cut(scene: Scene, which: set[int] | range, chance: random.Random) -> None:
    number = numbers()
    scene.server.script = lambda r: cut_off(r, chance) if next(number) in which else port(r)


def language_server(chance: random.Random) -> Iterator[Case]:
    """Without the server's word, the rename must leave one use and report it."""
    whole, half = (shop.BEFORE | {"lib/till.py": text} for text in (RENAMED, HALF_RENAMED))
    for isolation in ISOLATIONS:
        with scene_of(isolation, "") as scene:
            scene.plan([{"type": "create", "file": "lib/till.py", "content": TILL}, RENAME])
            scene.save()
            for when, times in (("once", 1), ("each time", 99)):
                scene.restore()
                command = scene.start(*RUN)
                for server in islice(_servers(command, chance), times):
                    processes.kill(server)
                ended = command.end()
                code = int(times > 1 and "may be Till.rate" in ended.output)
                problems = list(checks.delivers(scene, ended, code, half if code else whole))
                fault = f"a language server killed {when}"
                yield Case(fault, isolation, problems, stage=f"exit {ended.code}")
            scene.restore()
            next(_servers(command := scene.start(*RUN), chance))
            command.kill_group()
            problems = list(checks.recovers(scene, tree=whole))
            yield Case("`run` killed beside its language server", isolation, problems)


def _servers(command: Command, chance: random.Random) -> Iterator[int]:
    """Each language server's process, soon after it starts."""
    seen = set()
    while command.poll() is None:
        for pid, line in processes.ours().items():
            if re.fullmatch(r"\S*/ty server ", line) and pid not in seen:
                seen.add(pid)
                time.sleep(chance.uniform(0, 0.01))
                yield pid
        time.sleep(0.02)
    assert seen, "no language server was started"


def worker(chance: random.Random) -> Iterator[Case]:
    for isolation in ISOLATIONS:
        with scene_of(isolation) as scene:
            with temporal_server(scene.folder) as address:
                problems, ended = _lose_a_worker(scene, address, chance)
            problems += checks.delivers(scene, ended, 0)
            yield Case("a worker killed", isolation, problems)


def _lose_a_worker(scene: Scene, address: str, chance: random.Random):
    remote, clone = scene.folder / "remote.git", scene.folder / "clone"
    subprocess.run(["git", "clone", "-q", "--bare", scene.root, remote], check=True)
    subprocess.run(["git", "clone", "-q", remote, clone], check=True)
    options = ("--temporal", address, "--remote", str(remote))
    listen = ("worker", *options, "--jobs", str(JOBS))
    first, run = scene.start(*listen, cwd=clone), scene.start(*RUN, *options, "--push-all")
    request = chance.randrange(JOBS, len(shop.GROUPS))
    assert processes.comes_true(lambda: len(scene.server.requests) > request, PATIENCE)
    first.kill_group()
    finished, paid = scene.finished, scene.paid
    second = scene.start(*listen, cwd=clone)
    ended = run.end()
    second.kill_group()
    problems = list(checks.paid_once(finished, paid, scene.paid))
    if refs := subprocess.check_output(["git", "for-each-ref", "refs/shippies"], cwd=remote):
        problems.append((LOST, f"left on the remote: {refs}"))
    return problems, ended
