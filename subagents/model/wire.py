"""Requests and replies as the chat completions and Responses APIs spell them."""

import json
import re
from collections.abc import Sequence
from itertools import count

import msgspec
from msgspec.structs import replace

from shippies.config import Model
from subagents.model.faults import Fault, fault_in
from subagents.model.types import Counts, Json, Message, Reply, ToolCall, as_json

PATHS = {"chat": "/chat/completions", "responses": "/responses"}
THOUGHT = re.compile(r"\A\s*<think>(.*?)(?:</think>|\Z)|\A([^`]*?)</think>", re.DOTALL)
"""Some templates open the tag in the prompt, so that the reply only closes it."""
OURS = ("aside", "items", "phase")
RETURNED = ("reasoning_details", "reasoning_content", "extra_content")
"""OpenRouter, DeepSeek and Gemini each refuse a history that has lost theirs."""


def request(model: Model, messages: Sequence[Message], tools: Sequence[Json], cap: int) -> Json:
    body: Json = {"model": model.name, "temperature": model.temperature, "top_p": model.top_p}
    if model.api == "chat":
        body |= {
            "tools": [{"type": "function", "function": tool} for tool in tools] or None,
            "messages": [_chat_message(message) for message in messages],
            "reasoning_effort": model.reasoning_effort,
            model.cap_parameter: cap,
        }
    else:
        body |= {
            # Strict is the default here, and would make every parameter a required one.
            "tools": [{"type": "function", **tool, "strict": False} for tool in tools] or None,
            "input": [item for message in messages for item in _items(message)],
            "reasoning": {"effort": model.reasoning_effort} if model.reasoning_effort else None,
            "max_output_tokens": cap,
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
    return {name: value for name, value in body.items() if value is not None}


def _content(message: Message) -> str:
    return "\n\n".join(filter(None, (message["content"], message.get("aside"))))


def _chat_message(message: Message) -> Json:
    theirs = {key: value for key, value in message.items() if key not in OURS}
    return theirs | {"content": _content(message)}


def _items(message: Message) -> list[Json]:
    text = _content(message)
    if message["role"] == "tool":
        return [
            {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}
        ]
    said = [_part(message, "role", "phase") | {"content": text}] if text else []
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls", ())
    ]
    return [*message.get("items", ()), *said, *calls]


def _part(whole: Json, *keys: str) -> Json:
    return {key: whole[key] for key in keys if whole.get(key) is not None}


def counts(body: Json) -> Counts:
    usage = body.get("usage")
    sent, written = _count(usage, "prompt_tokens", "input_tokens"), _written(body)
    details = _field(usage, "prompt_tokens_details", "input_tokens_details")
    # Gemini bills reasoning, but has it only in the total.
    written = max(written, _count(usage, "total_tokens") - sent) if sent else written
    return Counts(sent, _count(details, "cached_tokens"), written)


def _written(body: Json) -> int:
    return _count(body.get("usage"), "completion_tokens", "output_tokens")


def _count(usage: object, *names: str) -> int:
    found = _field(usage, *names)
    return max(0, int(found)) if isinstance(found, int | float) else 0


def _field(usage: object, *names: str) -> object:
    return next(filter(None, map(usage.get, names)), None) if isinstance(usage, dict) else None


def reply(body: Json, history: Sequence[Message], cap: int) -> Reply:
    """Raises a `Fault` where the body holds no reply."""
    if fault := fault_in(body):
        raise fault
    try:
        found = _responses_reply(body) if "output" in body else _chat_reply(body)
    except (LookupError, TypeError, AttributeError):
        raise Fault.of(502, f"the reply holds no message: {as_json(body)}") from None
    # vLLM reports a call that was cut off as a finished one, even with its arguments emptied.
    cut_off = found.cut_off or _written(body) >= cap
    calls = _with_unique_ids(found.tool_calls, history)
    if cut_off and calls:
        calls[-1] = replace(calls[-1], arguments=None)
    return replace(found, tool_calls=tuple(calls), cut_off=cut_off)


def _chat_reply(body: Json) -> Reply:
    choice = body["choices"][0]
    message = choice["message"]
    text = _text(message.get("content")) or _text(message.get("refusal"))
    reasoning = _text(message.get("reasoning") or message.get("reasoning_content"))
    if thought := THOUGHT.match(text):
        text, reasoning = text[thought.end() :].lstrip(), thought[1] or thought[2] or ""
    calls = tuple(
        replace(_call(call.get("id"), call["function"]), returned=_part(call, *RETURNED))
        for call in message.get("tool_calls") or ()
    )
    cut_off = choice.get("finish_reason") == "length"
    return Reply(text, calls, cut_off, reasoning, _part(message, *RETURNED))


def _responses_reply(body: Json) -> Reply:
    def of(kind: str) -> list[Json]:
        return [item for item in body["output"] if item["type"] == kind]

    text = "".join(_text(item["content"]) for item in of("message"))
    calls = tuple(_call(item.get("call_id"), item) for item in of("function_call"))
    summary = "".join(_text(item.get("summary")) for item in of("reasoning"))
    # Reasoning that leads to nothing is refused when it is sent back.
    returned = {"items": of("reasoning")} if of("reasoning") and (text or calls) else {}
    for item in of("message"):
        returned |= _part(item, "phase")
    return Reply(text, calls, body.get("status") == "incomplete", summary, returned)


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("refusal") or "" for part in content or ())


def _call(call_id: str | None, function: Json) -> ToolCall:
    arguments = function.get("arguments") or {}
    if isinstance(arguments, str):
        try:
            # Models leave raw line ends in strings. Half a surrogate pair could not be stored.
            arguments = json.loads(arguments, strict=False)
            msgspec.json.encode(arguments)
        except (ValueError, RecursionError):
            arguments = None
    name = re.sub(r"[^\w-]", "_", function.get("name") or "unnamed", flags=re.ASCII)[:64]
    return ToolCall(str(call_id or ""), name, arguments if isinstance(arguments, dict) else None)


def _with_unique_ids(calls: Sequence[ToolCall], history: Sequence[Message]) -> list[ToolCall]:
    taken = {"", *(call["id"] for message in history for call in message.get("tool_calls", ()))}
    spare = (name for number in count() if (name := f"call{number:05}") not in taken)
    unique = []
    for call in calls:
        unique.append(replace(call, id=next(spare)) if call.id in taken else call)
        taken.add(unique[-1].id)
    return unique
