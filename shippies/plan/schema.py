"""The JSON Schema of plan.yaml, for editors."""

from typing import Any

import msgspec

from shippies.plan.types import Plan

TEXT = ["string", "number", "boolean"]


def plan_schema() -> dict[str, Any]:
    """The schema of the types, widened by the short forms that the loader accepts."""
    schema = msgspec.json.schema(Plan)
    for definition in schema["$defs"].values():
        for field in definition["properties"].values():
            if field.get("type") == "string":
                field["type"] = TEXT
            elif field.get("items") == {"type": "string"}:
                field["type"] = ["array", "string"]
    plan = schema["$defs"]["Plan"]["properties"]
    commands = schema["$defs"]["Tests"]["properties"]["command"]
    plan["tests"] = {"anyOf": [commands, {"$ref": plan["tests"]["$ref"]}]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
