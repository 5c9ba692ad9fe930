"""Trying a model with one real tool call, to pick its protocol."""

from subagents.model.client import Models
from subagents.model.types import Call, NoTools, Protocol

WORD = "harbour"
TOOL = {
    "name": "echo",
    "description": "Say a word back.",
    "parameters": {
        "type": "object",
        "properties": {"word": {"type": "string"}},
        "required": ["word"],
    },
}


async def probe(models: Models, call: Call) -> Protocol:
    """The protocol that the model can speak. Raises `Unavailable` if it does not answer at all."""
    messages = [{"role": "user", "content": f"Call the tool echo with the word {WORD}."}]
    try:
        reply = await models.ask(call, messages, [TOOL], cap=128)
    except NoTools:
        await models.ask(call, [{"role": "user", "content": "Reply OK."}], cap=16)
        return "blocks"
    made = [(tool.name, tool.arguments) for tool in reply.tool_calls]
    return "tools" if ("echo", {"word": WORD}) in made else "blocks"
