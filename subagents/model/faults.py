"""What a server's complaint means. Servers share no codes, so most of it is read from prose."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from shippies.config import Model
from subagents.model.types import Counts, as_json

NO_ANSWER = 0
"""The status of a fault in which no HTTP reply came."""

OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|context (length|window|size)|prompt is too long"
    r"|input (is )?too long|too many (input )?tokens|maximum model length",
    re.IGNORECASE,
)
WINDOW = re.compile(
    r'(?:n_ctx"?:|context (?:length|window|size) (?:is|of)(?: only)?|tokens >|Limit)\s*(\d{4,})'
)
LARGEST_CAP = re.compile(r"(?:at most|less than or equal to|<=|\d >|maximum (?:of|is))\W*(\d{3,})")
NO_CREDIT = re.compile(r"insufficient_quota|credit balance|billing_hard_limit")
FLAGGED = re.compile(r"content_filter|invalid_prompt|(bio|content|misalignment)_policy|was flagged")


@dataclass
class Fault(Exception):
    status: int
    text: str
    """The whole error, with its code and type."""
    message: str
    retry_after: float | None = None
    timed_out: bool = False

    @classmethod
    def of(cls, status: int, error: Any, headers: Mapping[str, str] = {}) -> "Fault":
        message = error.get("message") or error.get("detail") if isinstance(error, dict) else None
        text = error if isinstance(error, str) else as_json(error)
        return cls(status, text, " ".join(str(message or text).split()), _retry_after(headers))

    @property
    def no_credit(self) -> bool:
        return bool(NO_CREDIT.search(self.text)) or (
            self.status == 402 and self.retry_after is None
        )

    @property
    def passes(self) -> bool:
        """Whether waiting may help."""
        waitable = self.status in (NO_ANSWER, 402, 408, 409, 429) or self.status >= 500
        return (waitable or self._bad_call) and not self.no_credit

    @property
    def _bad_call(self) -> bool:
        """The model wrote a call that Groq could not parse. The next sample may do."""
        return "tool_use_failed" in self.text

    @property
    def flagged(self) -> bool:
        """A content filter objects to this one request."""
        return self.status in (400, 403) and bool(FLAGGED.search(self.text))

    @property
    def overflow(self) -> bool:
        if self.status == 429:
            # More than the account may send in a minute, so that no wait is long enough.
            return "Request too large" in self.text
        return self.status == 413 or (
            self.status in (400, 422) and bool(OVERFLOW.search(self.text))
        )

    @property
    def names_tools(self) -> bool:
        # OpenRouter says it with a 404, and llama.cpp with a 500.
        refusal = (self.status in (400, 404, 422) and not self._bad_call) or "jinja" in self.text
        return refusal and bool(re.search(r"\btool|function.call", self.text, re.IGNORECASE))


def fault_in(body: object) -> Fault | None:
    """A server has often sent its 200 by the time that the model fails or is filtered."""
    match body:
        case {"error": error} if error:
            code = str(error.get("code")) if isinstance(error, dict) else ""
            lasting = OVERFLOW.search(code) or FLAGGED.search(code)
            return Fault.of(int(code) if code.isdecimal() else 400 if lasting else 502, error)
        case {"finish_reason": "content_filter"} | {"reason": "content_filter"}:
            return Fault.of(400, "the reply was stopped: content_filter")
        case {"choices": [inner, *_]} | {"incomplete_details": inner}:
            return fault_in(inner)
    return None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        value = headers.get("retry-after", "")
        if re.fullmatch(r"[\d.]+", value):
            return float(value)
        return parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None


def adjusted(model: Model, fault: Fault) -> Model:
    """The settings without what the server complained of. The same, if it named nothing."""
    if fault.status == 404 and model.api == "responses":
        # A proxy that has only chat completions, where tools work with reasoning turned off.
        return replace(model, api="chat", reasoning_effort="none")
    if fault.status in (400, 404) and "v1/responses" in fault.text:
        return replace(model, api="responses")
    if fault.status not in (400, 422):
        return model
    if re.search(r"max_(completion_|output_)?tokens", fault.text):
        if largest := LARGEST_CAP.search(fault.message):
            return replace(model, max_output_tokens=int(largest[1]))
        if model.cap_parameter == "max_tokens":
            return replace(model, cap_parameter="max_completion_tokens")
        return replace(model, cap_parameter="max_tokens")
    text = fault.text.replace("reasoning.effort", "reasoning_effort")
    named = [name for name in ("temperature", "top_p", "reasoning_effort") if name in text]
    return replace(model, **dict.fromkeys(named))


def window_after(fault: Fault, prompt: int, cap: int) -> int:
    """A window, in our estimated tokens, that the request which overflowed does not fit."""
    told = WINDOW.search(fault.text)
    if told and int(told[1]) < prompt + cap:
        return int(told[1])
    # Of a short prompt, it is more likely the room for the reply that does not fit.
    return prompt if prompt > cap else (prompt + cap) * 3 // 4


def was_trimmed(sent: str, counted: Counts) -> bool:
    """Whether the server dropped part of the prompt and answered anyway, as Ollama does."""
    # No tokenizer makes fewer tokens than words, and no window is as small as 1,024.
    return 1024 <= counted.input < len(re.findall(r"\w+", sent)) * 0.9 - counted.cached


def explained(model: Model, fault: Fault) -> str:
    server = urlsplit(model.base_url).netloc.rpartition("@")[2]
    if fault.no_credit:
        return (
            f"the account at {server} is out of credit. Top it up, then resume. ({fault.message})"
        )
    if fault.status in (401, 403) and not fault.flagged:
        source = f"Check ${model.api_key_env}" if model.api_key_env else "Set api_key_env"
        return f"{server} refused the key for {model.name}. {source}. ({fault.message})"
    if fault.status == NO_ANSWER:
        return f"the model at {server} is unreachable. Check its address. ({fault.message})"
    hint = " Check the model's name, and that the address ends in /v1." * (fault.status == 404)
    return f"{server} answered {fault.status} for the model {model.name}.{hint} ({fault.message})"
