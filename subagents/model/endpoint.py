"""One server, reached through the `openai` client, with one back-off for all who call it."""

import anyio
import httpx2
import msgspec
import openai

from shippies.errors import Unavailable
from subagents.model.faults import NO_ANSWER, Fault
from subagents.model.types import Json

LARGEST_REPLY = 8 * 2**20
WAITS = (0.5, 1, 2, 4, 8, 16, 32, 60)
"""Seconds before each retry, where the server does not say."""
RETRIES_UNANSWERED = 2
LONGEST_WAIT = 300


class Endpoint:
    def __init__(self, url: str, key: str, timeout: float) -> None:
        self._timeout = timeout
        self._not_before = 0.0
        self._waiting: set[anyio.CancelScope] = set()
        self._client = openai.AsyncOpenAI(
            base_url=url,
            api_key=key or "none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=10),
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False, event_hooks={"response": [_read_within_limit]}
            ),
        )

    async def close(self) -> None:
        await self._client.close()

    def hold_back(self, fault: Fault, retries: int) -> bool:
        """Make every call wait for a passing fault. False when it is time to give up."""
        limit = RETRIES_UNANSWERED if fault.status == NO_ANSWER else len(WAITS)
        if not fault.passes or retries >= limit or (fault.retry_after or 0) > LONGEST_WAIT:
            return False
        wait = WAITS[retries] if fault.retry_after is None else fault.retry_after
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
        raise Fault.of(NO_ANSWER, f"no reply within {self._timeout:g} seconds", {})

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
            raise Fault.of(NO_ANSWER, str(error.__cause__ or "") or str(error), {}) from None
        try:
            found = msgspec.json.decode(data, type=Json)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise Fault.of(
                NO_ANSWER, f"the reply is not a JSON object: {data[:80]!r}", {}
            ) from None
        if error_inside := _error_in(found):
            code = error_inside.get("code") if isinstance(error_inside, dict) else None
            raise Fault.of(code if isinstance(code, int) else 502, error_inside, {})
        return found


def _error_in(body: Json) -> object:
    """OpenRouter has already sent its 200 by the time that a provider fails."""
    match body:
        case {"error": error} if error:
            return error
        case {"choices": [{"error": error}, *_]}:
            return error
    return None


async def _read_within_limit(response: httpx2.Response) -> None:
    """Read the body, an error's too, before the client reads all of it."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > LARGEST_REPLY:
            raise Unavailable(f"the model's reply is larger than {LARGEST_REPLY >> 20} MB.")
    response._content = bytes(body)
