"""Which environment variables a command gets."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from shippies.config import Config
from shippies.sandbox.policy import Trust
from shippies.secrets import Secrets

PROVIDERS = (
    *("OPENAI", "AZURE_OPENAI", "ANTHROPIC", "NEBIUS", "OPENROUTER", "GEMINI", "MISTRAL", "GROQ"),
    *("TOGETHER", "FIREWORKS", "DEEPSEEK", "XAI", "COHERE", "CO", "PERPLEXITY", "CEREBRAS"),
    *("NVIDIA", "OLLAMA", "VLLM", "LITELLM", "MOONSHOT", "DASHSCOPE", "DEEPINFRA", "CODEX"),
)
MODEL_KEYS = {
    *(f"{provider}_API_KEY" for provider in (*PROVIDERS, "SHIPPIES")),
    *("OPENAI_ADMIN_KEY", "AZURE_OPENAI_AD_TOKEN", "ANTHROPIC_AUTH_TOKEN"),
    *("CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"),
}
PLACES = (
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"),
    *("PYTHONPYCACHEPREFIX", "SHIPPIES_HOME", "PWD", "OLDPWD", "TMPDIR", "TMP", "TEMP", "BASH_ENV"),
    *("CARGO_TARGET_DIR", "GOCACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR"),
)
"""These name folders that a command cannot write. Unset, they fall back to its own home."""
FOR_AGENTS = ("PATH", "LANG", "LANGUAGE", "LC_*")
FOR_INSTALLERS = (
    "PIP_*",
    "UV_*",
    "NPM_CONFIG_*",
    "*_PROXY",
    "SSL_CERT_*",
    "*_CA_BUNDLE",
    "*_CA_CERTS",
)


def inherited(environ: Mapping[str, str], trust: Trust, config: Config) -> dict[str, str]:
    if trust == "agent":
        allowed = (*FOR_AGENTS, *config.agent.env)
        return {n: v for n, v in environ.items() if any(fnmatchcase(n, a) for a in allowed)}
    names = MODEL_KEYS | {model.api_key_env for model in config.models.values()}
    # A key may have been copied to a second name. A short one is a placeholder, such as `none`.
    keys = {environ[name] for name in names if len(environ.get(name, "")) >= 16}
    return {
        name: value
        for name, value in environ.items()
        if not (name in names or name in PLACES or name.startswith("GIT_") or value in keys)
    }


def for_installers(environ: Mapping[str, str], secrets: Secrets, venv: Path) -> dict[str, str]:
    """Where to install from, less any password, and where to install to."""
    sources = {
        name: value
        for name, value in environ.items()
        if any(fnmatchcase(name.upper(), pattern) for pattern in FOR_INSTALLERS)
        if name not in PLACES and secrets.mask(value) == value
    }
    return sources | {"VIRTUAL_ENV": str(venv), "UV_PROJECT_ENVIRONMENT": str(venv)}
