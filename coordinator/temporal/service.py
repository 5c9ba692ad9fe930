"""All that Temporal sees: a workflow of one activity for each job, with names and commit ids."""

import hashlib
import os
import re
from dataclasses import dataclass
from datetime import timedelta
from importlib.metadata import version

from temporalio import workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.envconfig import ClientConfig
from temporalio.service import RetryConfig

from shippies.errors import Unavailable
from shippies.suite import Progress

ACTIVITY = "shippies-work"
ATTEMPTS = 4
BEAT = timedelta(seconds=1)
SILENCE = timedelta(seconds=15)
"""A worker that has not been heard for this long has died, and another takes its jobs."""
LONGEST_JOB = timedelta(hours=24)
PATIENCE = 300
"""Seconds for which the server, or every worker, may be away before a run gives up."""
RETRIES = RetryConfig(max_elapsed_time_millis=PATIENCE * 1000, max_retries=PATIENCE)
CREDENTIALS = ("TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_", "TEMPORAL_GRPC_META_")


@dataclass(frozen=True)
class Ticket:
    run: str
    name: str
    commit: str
    """It holds the order."""
    queue: str


@dataclass(frozen=True)
class Beat:
    commit: str = ""
    """The latest of the log, once a worker has added to it."""
    progress: Progress | None = None


@workflow.defn(name="shippies-job", sandboxed=False)
class JobWorkflow:
    @workflow.run
    async def run(self, ticket: Ticket) -> str:
        commit: str = await workflow.execute_activity(
            ACTIVITY,
            ticket,
            task_queue=ticket.queue,
            start_to_close_timeout=LONGEST_JOB,
            heartbeat_timeout=SILENCE,
            retry_policy=RetryPolicy(backoff_coefficient=1, maximum_attempts=ATTEMPTS),
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return commit


def queues(url: str) -> tuple[str, str]:
    """For groups, and for suite runs. Workers share them if they share a remote and a release."""
    place = re.sub(r"^(\w+://)?([^/@]*@)?|(\.git)?/*$", "", url).replace(":", "/")
    name = f"shippies-{version('shippies')}-{hashlib.sha256(place.encode()).hexdigest()[:12]}"
    return name, f"{name}-suite"


async def connect(address: str) -> Client:
    """The namespace, TLS and API key come from Temporal's own variables and profile."""
    try:
        settings = ClientConfig.load_client_connect_config()
    except (RuntimeError, ValueError, OSError) as error:
        raise Unavailable(f"Temporal's settings cannot be used: {error}") from None
    # Tests inherit our variables, and these would let a model's code command every worker.
    for name in [name for name in os.environ if name.startswith(CREDENTIALS)]:
        del os.environ[name]
    settings["target_host"] = address
    try:
        return await Client.connect(**settings, retry_config=RETRIES)
    except (RuntimeError, ValueError) as error:
        raise Unavailable(
            f"Temporal cannot be reached at {address}. Check the address, TEMPORAL_TLS and the "
            f"key, or start a server: temporal server start-dev ({error})"
        ) from None
