"""Our client, joined to a scripted server."""

from contextlib import asynccontextmanager
from dataclasses import dataclass
from unittest.mock import patch

from shippies.config import Config, Model
from subagents.job import Replied
from subagents.model import Call, Models, open_models
from tests.model_server import KEY, ModelServer

CALL = Call("group", 1, "fast")
HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [{"name": "read", "description": "Read.", "parameters": {"type": "object"}}]


@dataclass
class Scripted:
    server: ModelServer
    config: Config
    models: Models
    events: list

    @property
    def requests(self):
        return self.server.requests

    @property
    def paid(self):
        return [event for event in self.events if isinstance(event, Replied)]

    async def ask(self, messages=HELLO, tools=()):
        return await self.models.ask(CALL, messages, tools)


@asynccontextmanager
async def scripted(script, *, replies=(), mask=str, delay=0, key=KEY, config=None, **settings):
    with ModelServer(script, delay) as server, patch.dict("os.environ", SCRIPTED_KEY=key):
        model = Model(name="m", base_url=server.url, api_key_env="SCRIPTED_KEY", **settings)
        whole = Config(models={"fast": model, "reasoning": model}, **config or {})
        events = []
        async with open_models(whole, events.append, replies, mask) as models:
            yield Scripted(server, whole, models, events)
