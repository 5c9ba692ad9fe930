"""Asking a model: masked, within the budget, paid for once, and in words that its server takes."""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

import anyio
import msgspec
from msgspec.structs import replace

from shippies.config import Config, Model
from shippies.errors import Rejected, Unavailable
from shippies.plan.types import Tier
from shippies.secrets import MASK
from subagents.job import Emit, Replied, Usage
from subagents.model import wire
from subagents.model.budget import Budget, priced
from subagents.model.faults import Fault, adjusted, explained, was_trimmed, window_after
from subagents.model.protocols import keep_protocol, recall_protocol
from subagents.model.setup import api_key, require_model
from subagents.model.types import (
    Call,
    Counts,
    Json,
    Message,
    NoTools,
    Overflow,
    Protocol,
    Reply,
    as_json,
    tokens_in,
)

if TYPE_CHECKING:
    from subagents.model.endpoint import Endpoint

FIRST_CAP, LARGEST_CAP = 8192, 32768
PASSING_DETAIL = re.compile(r"0x[0-9a-f]{6,}|\b\d+\.\d+ ?m?s\b|/tmp/[\w./-]+")
"""Addresses, timings and temporary paths, which differ each time that a test fails."""


@asynccontextmanager
async def open_models(
    config: Config,
    emit: Emit,
    replies: Sequence[Replied],
    mask: Callable[[str], str],
    slots: anyio.Semaphore | None = None,
) -> AsyncIterator[Models]:
    models = Models(config, emit, replies, mask, slots)
    try:
        yield models
    finally:
        with anyio.CancelScope(shield=True):
            await models.close()


class Models:
    def __init__(
        self,
        config: Config,
        emit: Emit,
        replies: Sequence[Replied],
        mask: Callable[[str], str],
        slots: anyio.Semaphore | None = None,
    ) -> None:
        self._config, self._emit, self._mask = config, emit, mask
        self._budget = Budget(config.limits, sum((r.usage for r in replies), Usage()))
        self._slots = slots or anyio.Semaphore(config.limits.model_calls)
        self._keys = [key for model in config.models.values() if len(key := api_key(model)) >= 8]
        self._paid: dict[str, deque[str]] = defaultdict(deque)
        for replied in replies:
            self._paid[replied.key].append(replied.reply)
        self._learnt: dict[Model, Model] = {}
        """Each configured model, as its server turned out to want it."""
        self._endpoints: dict[tuple[str, str], Endpoint] = {}
        self._answered = {replied.model for replied in replies}
        self._thinkers: set[str] = set()
        """The models that were seen to reason, for which a reply's likely length is no cap."""
        self._windows: dict[str, int | None] = {}
        """What Ollama said of each model's window."""
        self._fatal: str | None = None

    async def close(self) -> None:
        for endpoint in self._endpoints.values():
            await endpoint.close()

    def window(self, tier: Tier) -> int:
        """How many tokens a request may hold, with room left for the reply."""
        model = self._model(tier)
        reply = min(model.max_output_tokens or FIRST_CAP, model.context_window // 4)
        return model.context_window - reply

    def protocol(self, tier: Tier) -> Protocol:
        model = self._model(tier)
        return (recall_protocol(model) or "tools") if model.protocol == "auto" else model.protocol

    def may_fall_back(self, tier: Tier, *, remember: bool) -> bool:
        """Whether to use blocks after a reply in text: not if the model has ever called a tool."""
        model = self._model(tier)
        if model.protocol != "auto" or recall_protocol(model) == "tools":
            return False
        if remember:
            keep_protocol(model, "blocks")
        return True

    async def ask(
        self, call: Call, messages: Sequence[Message], tools: Sequence[Json] = (), cap: int = 0
    ) -> Reply:
        """One reply. `cap` is its likely length in tokens, for a model that might run on."""
        messages = self._masked(messages)
        model = self._model(call.tier)
        name, largest = model.name, model.max_output_tokens or LARGEST_CAP
        cap = min(cap if cap and name not in self._thinkers else max(cap, FIRST_CAP), largest)
        key = _digest(call, name, messages, tools)
        while True:
            if paid := self._paid.get(key):
                reply = msgspec.json.decode(paid.popleft(), type=Reply)
            else:
                async with self._slots:
                    reply = await self._pay(call, messages, tools, cap, key)
            if thought := reply.reasoning or not (reply.text or reply.tool_calls):
                self._thinkers.add(name)
            # Reasoning or a long call may need more room. Text that runs on gets none.
            if not (reply.cut_off and (thought or reply.tool_calls)) or cap >= largest:
                return reply
            cap = min(max(cap * 4, FIRST_CAP), largest)

    async def ask_to_fit(
        self,
        call: Call,
        messages: Callable[[], Sequence[Message]],
        tools: Sequence[Json] = (),
        cap: int = 0,
    ) -> Reply:
        """As `ask`, with the messages made anew whenever the window proves to be smaller."""
        while True:
            window = self.window(call.tier)
            try:
                return await self.ask(call, messages(), tools, cap)
            except Overflow:
                if self.window(call.tier) == window:
                    raise

    async def _pay(
        self, call: Call, messages: Sequence[Message], tools: Sequence[Json], cap: int, key: str
    ) -> Reply:
        retries, tried, prompt = 0, set(), tokens_in([messages, tools])
        while self._fatal is None:
            model = self._model(call.tier)
            if prompt > self.window(call.tier):
                window = f"{model.name}'s window of {model.context_window:,} tokens"
                raise Overflow(f"the request does not fit {window}.")
            allowed = min(cap, model.max_output_tokens or cap, model.context_window - prompt)
            try:
                return await self._exchange(call, model, messages, tools, allowed, key)
            except Fault as fault:
                tried.add(model)
                if fault.overflow:
                    self._narrow(call.tier, window_after(fault, prompt, allowed))
                elif (better := adjusted(model, fault)) not in tried:
                    self._learn(call.tier, model, better)
                elif fault.names_tools and model.protocol == "auto" and _opens(messages, tools):
                    keep_protocol(model, "blocks")
                    raise NoTools(self._masked(fault.message)) from None
                elif self._endpoint(model).hold_back(fault, retries):
                    retries += 1
                else:
                    self._give_up(model, fault)
        raise Unavailable(self._fatal)

    def _give_up(self, model: Model, fault: Fault) -> None:
        reason = self._masked(explained(model, fault))[:1000]
        # A model that has answered others objects to this request alone.
        is_odd = fault.status in (400, 422) and model.name in self._answered
        if (is_odd or fault.flagged) and not fault.no_credit:
            raise Rejected(reason)
        self._fatal = reason

    async def _exchange(
        self,
        call: Call,
        model: Model,
        messages: Sequence[Message],
        tools: Sequence[Json],
        cap: int,
        key: str,
    ) -> Reply:
        prompt = tokens_in([messages, tools])
        # The budget is hard, so it allows for text that makes unusually many tokens.
        async with self._budget.reserve(model, prompt * 3 // 2, cap) as allowed:
            body, reply = await self._post(model, messages, tools, allowed)
            counted = wire.counts(body)
            window = await self._window_that_trimmed(call.tier, body, messages, prompt)
            starved = reply.cut_off and allowed < cap
            output = counted.output or min(tokens_in(reply), allowed)
            usage = priced(model, replace(counted, input=counted.input or prompt, output=output))
            self._budget.spent += usage
            self._answered.add(model.name)
            # A reply that is thrown away is paid for, but must not be given again.
            key = "" if window or starved else key
            self._emit(
                Replied(call.group, call.attempt, call.tier, model.name, usage, key, as_json(reply))
            )
        if window:
            raise Fault.of(400, f"the context length is {window} tokens")
        if starved:
            raise self._budget.exhausted()
        if reply.tool_calls and recall_protocol(model) != "tools":
            keep_protocol(model, "tools")
        return reply

    async def _post(
        self, model: Model, messages: Sequence[Message], tools: Sequence[Json], cap: int
    ) -> tuple[Json, Reply]:
        request, body = wire.request(model, messages, tools, cap), {}
        try:
            body = await self._endpoint(model).post(wire.PATHS[model.api], request)
            reply = wire.reply(body, messages, cap)
        except Fault as fault:
            # A server may finish, and bill, a request that we have stopped waiting for.
            most = Counts(input=tokens_in([messages, tools]), output=cap)
            self._budget.spent += priced(model, most if fault.timed_out else wire.counts(body))
            raise
        return body, msgspec.convert(self._masked(msgspec.to_builtins(reply)), Reply)

    async def _window_that_trimmed(
        self, tier: Tier, body: Json, messages: Sequence[Message], prompt: int
    ) -> int | None:
        """Ollama cuts a prompt to its window, and answers as if it had not."""
        model, counted = self._model(tier), wire.counts(body)
        if body.get("system_fingerprint") == "fp_ollama":
            if model.name not in self._windows:
                self._windows[model.name] = await self._endpoint(model).ollama_window(model.name)
            if window := self._windows[model.name]:
                self._narrow(tier, window)
                return window if prompt > window else None
        sent = " ".join(message["content"] for message in messages)
        return counted.input if was_trimmed(sent, counted) else None

    def _model(self, tier: Tier) -> Model:
        if not self._learnt:
            require_model(self._config)
            self._learnt = {model: model for model in self._config.models.values()}
        return self._learnt[self._config.models[tier]]

    def _learn(self, tier: Tier, old: Model, new: Model) -> None:
        # Calls that were under way together draw the same complaint. It is acted on once.
        if self._model(tier) == old:
            self._learnt[self._config.models[tier]] = new

    def _narrow(self, tier: Tier, window: int) -> None:
        model = self._model(tier)
        self._learn(tier, model, replace(model, context_window=min(window, model.context_window)))

    def _endpoint(self, model: Model) -> Endpoint:
        from subagents.model.endpoint import Endpoint

        address = model.base_url, model.api_key_env
        if address not in self._endpoints:
            self._endpoints[address] = Endpoint(model)
        return self._endpoints[address]

    def _masked(self, value: Any) -> Any:
        if isinstance(value, str):
            for key in self._keys:
                value = value.replace(key, MASK)
            # A file name that is not UTF-8 holds surrogates, which JSON cannot carry.
            return self._mask(value).encode(errors="replace").decode()
        if isinstance(value, dict):
            return {name: self._masked(inner) for name, inner in value.items()}
        return [self._masked(v) for v in value] if isinstance(value, list | tuple) else value


def _digest(call: Call, name: str, messages: Sequence[Message], tools: Sequence[Json]) -> str:
    lasting = [{key: v for key, v in message.items() if key != "aside"} for message in messages]
    text = PASSING_DETAIL.sub("", as_json([call, name, lasting, tools]))
    return hashlib.sha256(text.encode()).hexdigest()


def _opens(messages: Sequence[Message], tools: Sequence[Json]) -> bool:
    """Whether tools are offered for the first time. A later complaint is about some call."""
    return bool(tools) and not any(message["role"] == "tool" for message in messages)
