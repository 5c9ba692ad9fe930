"""The client for OpenAI-compatible models. `openai` itself is imported by the first request."""

from subagents.model.client import Models, open_models
from subagents.model.setup import require_model
from subagents.model.types import Call, Message, NoTools, OverBudget, Overflow, Reply, ToolCall

__all__ = [
    "Call",
    "Message",
    "Models",
    "NoTools",
    "OverBudget",
    "Overflow",
    "Reply",
    "ToolCall",
    "open_models",
    "require_model",
]
