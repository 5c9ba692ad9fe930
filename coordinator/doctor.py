"""What is set up, what is missing, and how to get it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from coordinator.project import Project
from lsp.servers import KNOWN
from shippies.checkout import find_root
from shippies.config import Config, Grants, user_config_file
from shippies.errors import Refused, Rejected, Unavailable
from shippies.git import Git
from shippies.plan.types import Tier
from shippies.sandbox.launch import fault
from subagents.memory import memory_file
from subagents.model import Call, OverBudget, open_models, require_model
from subagents.model.probe import probe
from subagents.model.protocols import keep_protocol
from subagents.model.setup import how_to_configure

BUBBLEWRAP = "Install bubblewrap (apt install bubblewrap), and allow it user namespaces."
OLDEST = {"git": (2, 32), "python": (3, 8), "pytest": (7,)}
GET_SERVER = {
    "typescript-language-server": "npm install -g typescript-language-server typescript@5",
    "gopls": "go install golang.org/x/tools/gopls@latest",
    "rust-analyzer": "rustup component add rust-analyzer",
    "clangd": "apt install clangd",
}
VERSIONS = (
    "import sys; print(sys.version.split()[0]); "
    "from importlib.metadata import version; print(version('pytest'))"
)


class Check(Struct, frozen=True):
    name: str
    status: Literal["ok", "missing", "broken"]
    """`missing`: some plans cannot run. `broken`: something that is needed, or set up, fails."""
    detail: str
    remedy: str = ""


class Preset(Struct, frozen=True):
    """How to use another coding agent as a task's `agent`."""

    command: str
    grants: Grants


# Logins are granted for reading only: an agent that could write its own settings could plant a
# hook there, which would run outside the sandbox the next time that the user started it.
PRESETS = {
    "claude": Preset(
        "claude -p --permission-mode acceptEdits",
        Grants(("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"), ("~/.claude/.credentials.json",)),
    ),
    "codex": Preset(
        "codex exec --ephemeral --sandbox workspace-write -",
        Grants(("CODEX_API_KEY",), ("~/.codex/auth.json",)),
    ),
    "gemini": Preset("gemini --approval-mode auto_edit", Grants(("GEMINI_API_KEY",))),
    "aider": Preset(
        'aider --yes-always --no-git --message "$(cat)" $SHIPPIES_FILES',
        Grants(("AIDER_MODEL", "OPENAI_API_BASE", "OPENAI_API_KEY", "ANTHROPIC_API_KEY")),
    ),
}


class Diagnosis(Struct, frozen=True):
    checks: list[Check]
    agents: dict[str, Preset]
    """The presets of the agents that are installed."""


async def diagnose(folder: Path) -> Diagnosis:
    agents = {name: preset for name, preset in PRESETS.items() if shutil.which(name)}
    checks: list[Check] = []
    name, remedy = "git", "Install it, for example with: apt install git"
    try:
        version = Git(Path("/")).line("version")
        checks.append(_recent(name, version, version))
        name, remedy = "checkout", "Go to a git checkout, or name one with -C."
        project = Project(find_root(folder))
        checks.append(Check(name, "ok", str(project.root)))
        name, remedy = "config", ""
        config = project.config
    except Refused as error:
        return Diagnosis([*checks, Check(name, "broken", str(error), remedy)], agents)
    files = (user_config_file(), project.root / "shippies.toml", memory_file(project.store))
    found = ", ".join(str(file) for file in files if file.exists())
    checks.append(Check(name, "ok", found or f"the defaults; yours would go in {files[0]}"))
    checks += _python(project.workspaces.python)
    checks += [_isolation(project), *_servers(project.root, config)]
    return Diagnosis(checks + await _models(config), agents)


def _recent(name: str, version: str, detail: str) -> Check:
    if tuple(map(int, re.findall(r"\d+", version))) >= OLDEST[name]:
        return Check(name, "ok", detail)
    remedy = f"Install {name} {'.'.join(map(str, OLDEST[name]))} or later."
    # A project may be tested without Python.
    return Check(name, "broken" if name == "git" else "missing", f"{detail}, is too old", remedy)


def _python(program: Path) -> Iterator[Check]:
    try:
        # Started outside the checkout, so that none of its files is imported.
        command = [str(program), "-B", "-c", VERSIONS]
        versions = subprocess.run(command, cwd="/", capture_output=True, text=True, timeout=60)
        python, *pytest = versions.stdout.split()
    except (OSError, ValueError, subprocess.SubprocessError):
        yield Check("python", "broken", f"{program} does not start", "Make a new .venv.")
        return
    yield _recent("python", python, f"{python}, at {program}")
    if pytest:
        yield _recent("pytest", pytest[-1], pytest[-1])
    else:
        remedy = f"{program} -m pip install pytest, or give the plan its own `tests` command."
        yield Check("pytest", "missing", "not installed for the project's Python", remedy)


def _isolation(project: Project) -> Check:
    isolation = project.workspaces.isolation
    if isolation == "bubblewrap":
        return Check("isolation", "ok", isolation)
    remedy = f"{reason}. {BUBBLEWRAP}" if (reason := fault("bubblewrap")) else ""
    if isolation == "landlock":
        return Check("isolation", "ok", "Landlock; bubblewrap would isolate more", remedy)
    return Check("isolation", "missing", "none, so a task needs --no-sandbox", remedy)


def _servers(root: Path, config: Config) -> Iterator[Check]:
    """Those that the user named, and those for the languages that the checkout holds."""
    from ty import find_ty_bin

    yield Check("language server", "ok", f"ty, for Python, at {find_ty_bin()}")
    suffixes = {os.path.splitext(path)[1] for path in Git(root).fields("ls-files", "-z")}
    for server in (*config.servers.values(), *KNOWN):
        served = {f".{extension.lstrip('.')}" for extension in server.extensions}
        is_named = server in config.servers.values()
        if not (is_named or served & suffixes):
            continue
        program = "".join(server.command[:1])
        detail = f"{program}, for {' '.join(sorted(served & suffixes or served))}"
        suffixes -= served
        if shutil.which(program):
            yield Check("language server", "ok", detail)
        else:
            status: Literal["missing", "broken"] = "broken" if is_named else "missing"
            remedy = GET_SERVER.get(program, "Put it on PATH.")
            yield Check("language server", status, f"{detail}, is not installed", remedy)


async def _models(config: Config) -> list[Check]:
    if not config.models:
        return [Check("model", "missing", "none, so a task needs an `agent`", how_to_configure())]
    try:
        require_model(config)
    except Refused as error:
        return [Check("model", "broken", str(error))]
    tiers = {model: tier for tier, model in reversed(config.models.items())}
    return [await _model(config, tier) for tier in sorted(tiers.values())]


async def _model(config: Config, tier: Tier) -> Check:
    model = config.models[tier]
    undecided = replace(config, models={tier: replace(model, protocol="auto")})
    try:
        async with open_models(undecided, lambda _: None, (), str) as models:
            protocol = await probe(models, Call("doctor", 1, tier))
    except (Unavailable, OverBudget, Rejected) as error:
        return Check("model", "broken", str(error))
    keep_protocol(model, protocol)
    if protocol == "tools":
        return Check("model", "ok", f"{model.name} ({tier}) made a tool call")
    detail = f"{model.name} ({tier}) made no tool call"
    if model.protocol == "tools":
        return Check("model", "broken", detail, 'Remove protocol = "tools" from its settings.')
    return Check("model", "ok", f"{detail}, so it will rewrite blocks of code")
