"""Keeping a conversation within a model's window."""

from collections.abc import Sequence

from subagents.excerpts import clipped
from subagents.model.types import Message, tokens_in

DROPPED = "[Dropped to save room. Ask again if you need it.]"


def shrunk(turns: Sequence[Sequence[Message]], room: int) -> list[list[Message]]:
    """The turns in `room` tokens, as far as can be: old results go first, then whole old turns.

    A turn is a reply with the answers to its calls, which a server refuses to see apart.
    """
    kept = [list(turn) for turn in turns]
    for number in range(len(kept) - 1):
        if tokens_in(kept) > room:
            kept[number] = [_emptied(message) for message in kept[number]]
    while len(kept) > 1 and tokens_in(kept) > room:
        del kept[0]
    if kept and tokens_in(kept) > room:
        share = max(room, 100) * 2 // len(kept[0])
        kept[0] = [m | {"content": clipped(m["content"], share)} for m in kept[0]]
    return kept


def _emptied(message: Message) -> Message:
    is_long_result = message["role"] == "tool" and len(message["content"]) > len(DROPPED)
    return message | {"content": DROPPED} if is_long_result else message
