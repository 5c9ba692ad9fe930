"""Whether the settings are enough to call a model."""

import os
import re

from shippies.config import Config, Model, user_config_file
from shippies.errors import Refused

ADDRESS = re.compile(r"https?://([^\s/@]+@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/\S*)?")


def api_key(model: Model) -> str:
    return os.environ.get(model.api_key_env, "").strip()


def how_to_configure() -> str:
    return (
        "Set OPENAI_BASE_URL, OPENAI_API_KEY and SHIPPIES_MODEL, "
        f"or add [models.fast] to {user_config_file()}."
    )


def require_model(config: Config, asker: str = "This") -> None:
    if not config.models:
        raise Refused(f"{asker} needs a model, and none is configured. {how_to_configure()}")
    for tier, model in config.models.items():
        if problem := _problem(tier, model, config):
            raise Refused(f"the model {model.name} {problem}")


def _problem(tier: str, model: Model, config: Config) -> str | None:
    # There is no default endpoint: code goes only where the user has said that it may.
    if not ADDRESS.fullmatch(model.base_url):
        return (
            f"has no {'valid ' * bool(model.base_url)}address. Set OPENAI_BASE_URL "
            f"(https://api.openai.com/v1 for OpenAI), or base_url in {user_config_file()}."
        )
    key = api_key(model)
    if not key and model.api_key_env not in ("", "OPENAI_API_KEY"):
        return f"takes its key from ${model.api_key_env}, which is not set."
    if not (key.isascii() and key.isprintable()):
        return f"has a key, in ${model.api_key_env}, with characters that no key holds."
    if config.limits.max_cost is not None and None in (model.input_price, model.output_price):
        return (
            "has no prices, so its cost cannot be capped. Set input_price and output_price "
            f"under [models.{tier}] in shippies.toml, or use --max-tokens."
        )
    return None
