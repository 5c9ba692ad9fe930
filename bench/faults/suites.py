"""Tests that hang, fork, flood their output, or fail at random."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from bench.faults import checks, shop
from bench.faults.checks import FALSE, Case
from bench.faults.scene import ISOLATIONS, RUN, scene_of

SECONDS = 15
HANG = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)"
FORK = (
    'import os; os.system(\'trap "" TERM HUP; '
    "for n in $(seq 40); do (setsid env -i sleep 600 &); done'); return 4"
)
FLOOD = "import os; [os.write(1, b'x' * 2**20) for _ in range(300)]; return 4"
UNRULY = {"hangs": (HANG, 1), "forks 40 daemons": (FORK, 0), "prints 300 MB": (FLOOD, 0)}
"""What the product's code comes to do, and the run's exit code."""

ODDS = 0.3


def unruly(_: random.Random) -> Iterator[Case]:
    for isolation in ISOLATIONS:
        with scene_of(isolation, "") as scene:
            for name, (body, code) in UNRULY.items():
                scene.restore()
                # Without -s, pytest would keep the flood in a file.
                tests = {"command": "python -m pytest -s", "timeout": SECONDS if code else 600}
                scene.plan([*shop.MECHANICAL, shop.fee_becomes(body)], tests=tests)
                tree = shop.changed(shop.BEFORE, ported=False)
                tree["lib/fees.py"] = shop.FEE.replace("return 4", "return 4" if code else body)
                problems = list(checks.delivers(scene, scene(*RUN), code, tree))
                yield Case(f"a test {name}", isolation, problems)


@contextmanager
def dice(chance: random.Random) -> Iterator[tuple[str, list[bool]]]:
    """A server that fails some requests by chance: its address, and whether each one failed."""
    failed = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            failed.append(chance.random() < ODDS)
            self.send_response_only(500 if failed[-1] else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", failed
        server.shutdown()


def flaky(count: int, chance: random.Random) -> Iterator[Case]:
    """Each group has one attempt, so a flaky test that cost one would show."""
    for number in range(count):
        isolation, more = ISOLATIONS[number % 2], [shop.BREAKING] * (number % 3 == 2)
        with scene_of(isolation) as scene, dice(chance) as (url, failed):
            task = shop.TASK | {"agent": scene.agent, "attempts": 1, "split": "none"}
            scene.plan([*shop.MECHANICAL, task, *more], tests={"network": True})
            ended = scene.start(*RUN, LUCK=url).end()
            problems = list(checks.delivers(scene, ended, int(any(failed) or bool(more))))
            [judged] = scene.events("Judged")
            kinds = {finding["kind"] for finding in judged["verdict"]["findings"]}
            # Beside a regression it may fail on one tree and pass on the next, which shows nothing.
            if kinds - {"flaky"} or (any(failed) and not more and not kinds):
                problems.append((FALSE, f"the findings are {kinds}"))
            fault = "a test fails at random" + ", beside a regression" * len(more)
            yield Case(fault, isolation, problems, stage="reported" if kinds else "not seen")
