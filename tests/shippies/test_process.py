import os
import select
import subprocess
import sys

import anyio
import pytest

from shippies import process
from shippies.errors import Unavailable
from shippies.sandbox import launch

pytestmark = pytest.mark.anyio

HOLDER = """
import anyio, sys
from pathlib import Path
from shippies.config import Config
from shippies.sandbox import Access
from shippies.store import Store
from shippies.workspace import Workspaces

async def main():
    store = Store(Path(sys.argv[1]))
    async with Workspaces(store, Config()).lease(store.snapshot(), Access("user")) as workspace:
        print(workspace.scratch, flush=True)
        input()
        script = f"exec > {workspace.scratch}/held; setsid sleep 60 & echo up; wait"
        await workspace.run(script, timeout=60)

anyio.run(main)
"""


async def sh(script, timeout=60, **options):
    argv = ["sh", "-c", script]
    return await process.run(argv, cwd="/", env=os.environ, timeout=timeout, **options)


def watch(fifo):
    """A pipe that reads as ended once every process that had it open is gone."""
    os.mkfifo(fifo)
    return open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0)


def next_from(pipe):
    assert select.select([pipe], [], [], 30)[0]
    return pipe.read(99)


async def test_output_and_exit_code_come_back():
    done = await sh(r"cat; printf 'bad \377' >&2; exit 3", stdin="é" * 100_000)

    assert (done.code, done.output) == (3, "é" * 100_000 + "bad \ufffd")


async def test_death_by_a_signal_reads_as_in_a_shell():
    assert (await sh("kill -9 $$", stdin="unread" * 100_000)).code == 137


async def test_a_flood_keeps_whole_lines_from_both_ends():
    done = await sh("echo first; yes flood | head -n 5000000; echo last")

    first, *middle, last = done.output.splitlines()
    assert (first, last, len(set(middle))) == ("first", "last", 2)
    assert "bytes of output left out" in done.output
    assert len(done.output) < 2**20 + 100


@pytest.mark.parametrize("ending", ["exit", "timeout", "cancel"])
async def test_children_end_with_the_command(tmp_path, ending):
    script = f"exec 5> {tmp_path}/held; sleep 60 & echo up >&5; echo said"
    with watch(tmp_path / "held") as pipe:
        if ending == "cancel":
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(sh, f"{script}; wait")
                await anyio.wait_readable(pipe)
                tasks.cancel_scope.cancel()
        else:
            done = await (sh(script) if ending == "exit" else sh(f"{script}; wait", timeout=1))
            assert (done.code, done.output) == (0 if ending == "exit" else None, "said\n")

        assert (next_from(pipe), next_from(pipe)) == (b"up\n", b"")


async def test_a_daemon_that_keeps_the_pipe_open_does_not_hang_us(monkeypatch):
    monkeypatch.setattr(process, "GRACE", 0.1)
    start = (
        "import subprocess; print(subprocess.Popen(['sleep', '600'], start_new_session=True).pid)"
    )

    done = await sh(f'python -c "{start}"')

    os.kill(int(done.output), 9)
    assert done.code == 0


@pytest.mark.parametrize("isolation", ["bubblewrap", "landlock", "none"])
def test_killing_us_ends_even_a_daemon(make_repo, isolation, monkeypatch):
    if cause := launch.fault(isolation):
        pytest.skip(cause)
    monkeypatch.setenv("SHIPPIES_ISOLATION", isolation)
    argv = [sys.executable, "-c", HOLDER, make_repo({})]
    with (
        subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as us,
        watch(f"{us.stdout.readline().strip()}/held") as pipe,
    ):
        print(file=us.stdin, flush=True)
        assert next_from(pipe) == b"up\n"

        us.kill()

        assert next_from(pipe) == b""


KILLED_AT_ONCE = """
import anyio, asyncio, os, sys
from shippies import process

def kill_us_next(event, arguments):
    if event == "subprocess.Popen" and "sleep" in arguments[1]:
        asyncio.get_running_loop().call_soon(os.kill, os.getpid(), 9)

sys.addaudithook(kill_us_next)
anyio.run(lambda: process.run(["sleep", "90"], cwd="/", env={}, timeout=90, pass_fds=[held]))
"""


def test_killing_us_just_as_a_child_starts_ends_it_too():
    reading, held = os.pipe()
    with open(reading, "rb") as pipe, open(held) as ours:
        argv = [sys.executable, "-c", f"held = {held}{KILLED_AT_ONCE}"]
        assert subprocess.run(argv, pass_fds=[held]).returncode == -9
        ours.close()

        assert select.select([pipe], [], [], 60)[0]


async def test_a_program_that_is_missing_is_named():
    with pytest.raises(Unavailable, match="no-such-program"):
        await process.run(["no-such-program"], cwd="/", env={}, timeout=60)
