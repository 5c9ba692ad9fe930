"""A tool is a struct: its fields are the parameters, and its docstring is what the model reads."""

import re
from collections.abc import Sequence
from functools import cache

import msgspec
from msgspec import Struct

from shippies.errors import Rejected, did_you_mean
from subagents.agent.desk import Desk
from subagents.model.types import Json, ToolCall


class Tool(Struct, frozen=True, forbid_unknown_fields=True):
    async def use(self, desk: Desk) -> str:
        """What to tell the model. `Rejected` tells it what went wrong."""
        raise NotImplementedError


def name_of(tool: type[Tool]) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", tool.__name__).lower()


@cache
def schema_of(tool: type[Tool]) -> Json:
    """Only what a model needs, since every request carries it."""
    full = msgspec.json.schema(tool)["$defs"][tool.__name__]
    properties = {}
    for name, field in full["properties"].items():
        kind = next(k for k in field.get("anyOf", [field]) if k.get("type") != "null")
        properties[name] = {"type": "string"} | {k: v for k, v in kind.items() if k != "default"}
    required = {"required": full["required"]} if full.get("required") else {}
    return {
        "name": name_of(tool),
        "description": " ".join(full["description"].split()),
        "parameters": {"type": "object", "properties": properties, **required},
    }


def parsed(call: ToolCall, tools: Sequence[type[Tool]]) -> Tool:
    known = {name_of(tool): tool for tool in tools}
    if call.name not in known:
        hint = did_you_mean(call.name, known) or f" The tools are {', '.join(known)}."
        raise Rejected(f"there is no tool {call.name!r}.{hint}")
    if call.arguments is None:
        raise Rejected("the arguments were cut off, or were not JSON. Call again, with less text.")
    # Models write null for a parameter that they mean to leave out, and quote numbers.
    given = {name: value for name, value in call.arguments.items() if value is not None}
    try:
        return msgspec.convert(given, known[call.name], strict=False)
    except msgspec.ValidationError as error:
        names = ", ".join(known[call.name].__struct_fields__)
        raise Rejected(f"{error}. The parameters of {call.name} are: {names}.") from None
