"""One server, reached through the `openai` client, with one back-off for all who call it."""

from contextlib import suppress

import anyio
import httpx2
import msgspec
import openai

from shippies.config import Model
from shippies.errors import Unavailable
from subagents.model.faults import NO_ANSWER, Fault
from subagents.model.setup import api_key
from subagents.model.types import Json

LARGEST_REPLY = 8 * 2**20
WAITS = (0.5, 1, 2, 4, 8, 16, 32, 60)
"""Seconds before each retry, where the server does not say."""
RETRIES_UNANSWERED = 2
LONGEST_WAIT = 300
PLAIN_HEADERS = {"host", "authorization", "accept", "user-agent", "content-type", "content-length"}


class Endpoint:
    def __init__(self, model: Model) -> None:
        self._timeout = model.timeout
        self._not_before = 0.0
        self._waiting: set[anyio.CancelScope] = set()
        key = api_key(model) or "none"
        # The client adds OpenAI's organization, project and headers from the environment.
        is_other = model.api_key_env != "OPENAI_API_KEY"
        http = openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            event_hooks={
                "request": [_keep_plain_headers] * is_other,
                "response": [_read_within_limit],
            },
        )
        self._client = openai.AsyncOpenAI(
            base_url=model.base_url,
            api_key=key,
            default_headers={"Authorization": f"Bearer {key}"} if is_other else {},
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=10),
            http_client=http,
        )

    async def close(self) -> None:
        await self._client.close()

    def hold_back(self, fault: Fault, retries: int) -> bool:
        """Make every call wait for a passing fault. False when it is time to give up."""
        limit = RETRIES_UNANSWERED if fault.status == NO_ANSWER else len(WAITS)
        if not fault.passes or retries >= limit or (fault.retry_after or 0) > LONGEST_WAIT:
            return False
        wait = max(fault.retry_after or 0, 0) or WAITS[retries]
        self._not_before = max(self._not_before, anyio.current_time() + wait)
        return True

    async def post(self, path: str, body: Json) -> Json:
        """The reply's JSON, or a `Fault`."""
        while anyio.current_time() < self._not_before:
            await anyio.sleep_until(self._not_before)
        with anyio.move_on_after(self._timeout) as scope:
            self._waiting.add(scope)
            try:
                found = await self._send(path, body)
            finally:
                self._waiting.remove(scope)
            # A server that works through a queue, as Ollama does, is slow but has not hung.
            for other in self._waiting:
                other.deadline = anyio.current_time() + self._timeout
            return found
        silence = f"no reply within {self._timeout:g} seconds"
        raise Fault(NO_ANSWER, silence, silence, timed_out=True)

    async def ollama_window(self, name: str) -> int | None:
        """The window that Ollama gave a loaded model, if it says. A proxy may hide that route."""
        url = str(self._client.base_url.join("../api/ps"))
        with suppress(openai.APIError, LookupError, TypeError, ValueError):
            data = await self._client.get(url, cast_to=bytes, options={"timeout": 10})
            for loaded in msgspec.json.decode(data)["models"]:
                if loaded["name"] in (name, f"{name}:latest"):
                    return int(loaded["context_length"])
        return None

    async def _send(self, path: str, body: Json) -> Json:
        # The typed methods would spend more CPU on converting a request than we do on all the rest.
        try:
            data = await self._client.post(path, cast_to=bytes, body=body)
        except openai.APIStatusError as error:
            said = error.body or error.response.reason_phrase
            raise Fault.of(error.status_code, said, error.response.headers) from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, Unavailable):
                raise error.__cause__ from None
            raise Fault.of(NO_ANSWER, str(error.__cause__ or "") or str(error)) from None
        try:
            return msgspec.json.decode(data, type=Json)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise Fault.of(NO_ANSWER, f"the reply is not a JSON object: {data[:80]!r}") from None


async def _keep_plain_headers(request: httpx2.Request) -> None:
    for name in set(request.headers) - PLAIN_HEADERS:
        del request.headers[name]


async def _read_within_limit(response: httpx2.Response) -> None:
    """Read the body, an error's too, before the client reads all of it."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > LARGEST_REPLY:
            raise Unavailable(f"the model's reply is larger than {LARGEST_REPLY >> 20} MB.")
    response._content = bytes(body)
