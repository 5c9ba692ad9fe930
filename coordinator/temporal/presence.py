"""Whether any worker is listening."""

import shlex
import time

import anyio
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client

from coordinator.journal.events import Options
from coordinator.temporal.service import PATIENCE, queues
from coordinator.words import say
from shippies.errors import Unavailable

QUIET = 75
"""Seconds without a worker before we say so. One asks for work every 60."""


async def watch_workers(client: Client, options: Options) -> None:
    """Say when there is none, and in the end give up."""
    command = shlex.join(["worker", "--temporal", options.temporal, "--remote", options.remote])
    advice = f"Start one in a clone, with this release: shippies-coord {command}"
    seen, heard, said = set[tuple[str, int]](), time.monotonic(), False
    while (quiet := time.monotonic() - heard) < PATIENCE:
        polls = await _polls(client, queues(options.remote)[0])
        if polls - seen:
            seen, heard, said = polls, time.monotonic(), False
        elif not said and (quiet > QUIET or not polls):
            say(f"Waiting: no worker is listening. {advice}")
            said = True
        await anyio.sleep(2)
    raise Unavailable(f"No worker was listening for {PATIENCE} s. {advice}")


async def _polls(client: Client, queue: str) -> set[tuple[str, int]]:
    """Each worker's latest request for a workflow task. Even a busy one makes those."""
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    answer = await client.workflow_service.describe_task_queue(request, retry=True)
    return {(poller.identity, poller.last_access_time.seconds) for poller in answer.pollers}
