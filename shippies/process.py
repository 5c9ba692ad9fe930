"""Running a child that cannot outlive us, hang us or fill our memory."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

import anyio
from anyio import to_thread

from shippies.errors import Unavailable

HEAD, TAIL = 256 * 1024, 768 * 1024
"""The bytes kept from the start and from the end of a child's output."""
GRACE = 2
"""Seconds to wait for the pipe to close, once the child's group has been killed."""
WATCHDOG = 'read group && { read never; kill -s KILL -- "-$group"; }'

Watch = Callable[[int], Coroutine[None, None, None]]
"""Is given the child's process id, and is cancelled when the child ends."""


@dataclass(frozen=True)
class Finished:
    code: int | None
    """None if it ran out of time. Death by a signal is 128 plus its number, as in a shell."""
    output: str
    """stdout and stderr together, less the middle of a flood."""
    seconds: float


class Output:
    def __init__(self) -> None:
        self.kept = bytearray()
        self.dropped = 0

    async def drain(self, pipe: FileIO) -> None:
        while True:
            await anyio.wait_readable(pipe)
            if not (chunk := pipe.read(TAIL)):
                return
            self.kept += chunk
            if (excess := len(self.kept) - HEAD - TAIL) > 0:
                del self.kept[HEAD : HEAD + excess]
                self.dropped += excess

    def text(self) -> str:
        data = self.kept
        if self.dropped:
            # Whole lines only, since half a secret could not be masked.
            head, tail = data[:HEAD].rpartition(b"\n")[0], data[HEAD:].partition(b"\n")[2]
            lost = self.dropped + len(data) - len(head) - len(tail)
            data = head + b"\n[%d bytes of output left out]\n" % lost + tail
        return data.decode(errors="replace")


async def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: str = "",
    timeout: float,
    pass_fds: Sequence[int] = (),
    watch: Watch | None = None,
) -> Finished:
    """Run `argv` in a session of its own. However it ends, its whole group ends with it."""
    started, output, code = time.monotonic(), Output(), None
    with _pipe() as (their_input, feed), _pipe() as (tap, their_output), _watchdog() as watchdog:
        try:
            # Nothing is awaited until the watchdog knows of it, or a kill could fall in between.
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=their_input,
                stdout=their_output,
                stderr=their_output,
                start_new_session=True,
                pass_fds=pass_fds,
            )
        except (OSError, ValueError) as error:
            raise Unavailable(f"{argv[0]} could not be started: {error}") from None
        watchdog.write(b"%d\n" % child.pid)
        their_input.close()
        their_output.close()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_feed, feed, stdin.encode(errors="replace"))
                tasks.start_soon(output.drain, tap)
                if watch:
                    tasks.start_soon(watch, child.pid)
                with anyio.move_on_after(timeout):
                    code = await _ended(child)
                tasks.cancel_scope.cancel()
            seconds = time.monotonic() - started
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            with anyio.move_on_after(GRACE, shield=True):
                await _ended(child)
                await output.drain(tap)
    return Finished(128 - code if code and code < 0 else code, output.text(), seconds)


async def _ended(child: subprocess.Popen[bytes]) -> int:
    """In a thread of its own, since more children may run at once than anyio has threads."""
    own = anyio.CapacityLimiter(1)
    return await to_thread.run_sync(child.wait, abandon_on_cancel=True, limiter=own)


async def _feed(pipe: FileIO, data: bytes) -> None:
    os.set_blocking(pipe.fileno(), False)
    rest = memoryview(data)
    with pipe, suppress(BrokenPipeError):
        while rest:
            await anyio.wait_writable(pipe)
            rest = rest[pipe.write(rest) or 0 :]


@contextmanager
def _pipe() -> Iterator[tuple[FileIO, FileIO]]:
    read, write = os.pipe()
    with FileIO(read, "r") as reader, FileIO(write, "w") as writer:
        yield reader, writer


@contextmanager
def _watchdog() -> Iterator[FileIO]:
    """A shell that is told a process group, and kills it if we die, even by SIGKILL."""
    with _pipe() as (reader, writer):
        shell = subprocess.Popen(
            ["/bin/sh", "-c", WATCHDOG],
            stdin=reader,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            start_new_session=True,
        )
        try:
            yield writer
        finally:
            shell.kill()
            shell.wait()
