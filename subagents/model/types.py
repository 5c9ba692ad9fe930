"""What is said to a model and what comes back, whichever API carries it."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from shippies.errors import Rejected
from shippies.plan.types import Tier

Json = dict[str, Any]
Protocol = Literal["tools", "blocks"]

Message = Json
"""A chat message. Three keys are not sent as they stand:

`aside` is text that is sent after `content`, but does not make the request another one.
`items` and `phase` are the reasoning and the label of a Responses reply, which go back with it.
"""

BYTES_A_TOKEN = 3
"""Code runs to between three and four, so estimates err on the high side."""


class Call(Struct, frozen=True):
    group: str
    attempt: int
    tier: Tier


class Counts(Struct, frozen=True):
    """Tokens, as the server counted them. Zero where it did not."""

    input: int = 0
    cached: int = 0
    output: int = 0


class ToolCall(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    arguments: Json | None
    """`None` where they were cut off, or are not a JSON object."""
    returned: Json = {}
    """What the server wants back, unaltered, with the call."""


class Reply(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False
    reasoning: str = ""
    returned: Json = {}
    """What the server wants back, unaltered, with the message."""

    @property
    def message(self) -> Message:
        """The reply, for the history. Broken arguments, or no text, fail every later request."""
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": as_json(call.arguments or {})},
                **call.returned,
            }
            for call in self.tool_calls
        ]
        text = self.text if calls or self.text.strip() else "(no reply)"
        message = {"role": "assistant", "content": text, **self.returned}
        return message | {"tool_calls": calls} if calls else message


class OverBudget(Exception):
    """The run's budget does not cover another call. The group stops, and can be resumed."""


class Overflow(Rejected):
    """The request does not fit the model's window. Only a smaller one can."""


class NoTools(Exception):
    """The server takes no tools for this model."""


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def tokens_in(value: object) -> int:
    """An estimate, for text or for whole messages."""
    return len(msgspec.json.encode(value)) // BYTES_A_TOKEN + 1
