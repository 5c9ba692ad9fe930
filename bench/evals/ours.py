"""A scenario through our installed command. What `apply --accept-review` delivers is judged."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from bench.evals.proxy import REPLY_SECONDS
from bench.evals.records import Status, Terms
from bench.evals.scenario import Scenario
from bench.evals.trial import KEY, Trial
from bench.projects import git
from bench.timing import OURS


def build() -> str:
    return git(Path(__file__).parent, "describe", "--always", "--dirty")


def work(trial: Trial, *options: str) -> Status:
    plan, report = trial.folder / "plan.yaml", ("--report", trial.folder / "report.json")
    if trial.scenario.plan:
        plan.write_text(plan_of(trial.scenario))
    if trial.scenario.mode != "explain":
        options = (*report, *options)
    if trial.scenario.mode == "scaffold":
        shutil.rmtree(trial.root)
        trial.root.mkdir()
    with (
        (trial.folder / "output.txt").open("w") as output,
        (trial.folder / "errors.txt").open("w") as errors,
    ):
        how = {"cwd": trial.root, "env": _variables(trial), "stdin": subprocess.DEVNULL}
        command = [OURS, *arguments(trial.scenario, trial.root, plan), *options]
        code = subprocess.run(command, stdout=output, stderr=errors, **how).returncode
        if trial.scenario.mode != "explain":
            subprocess.run([OURS, "apply", "--accept-review"], stdout=errors, stderr=errors, **how)
    return {0: "SUCCESS", 1: "REVIEW"}.get(code, "ERROR")


def arguments(scenario: Scenario, root: Path, plan: Path) -> list:
    """`plan` is a file that holds `plan_of(scenario)`."""
    tests = ("--tests", scenario.tests)
    return {
        "fix": ["fix", *tests],
        "feature": ["feature", scenario.instruction, *tests],
        "scaffold": ["scaffold", scenario.instruction, root],
        "optimize": ["optimize", "--benchmark", scenario.benchmark, *tests],
        "explain": ["explain", scenario.instruction],
        "plan": ["run", plan],
    }[scenario.mode]


def plan_of(scenario: Scenario) -> str:
    return f"tests: {scenario.tests}\n{scenario.plan}"


def _variables(trial: Trial) -> dict[str, str]:
    """A state and a configuration of its own, so that no run learns from another."""
    config = trial.folder / "config/shippies/config.toml"
    config.parent.mkdir(parents=True)
    settings = (f"{key} = {json.dumps(value)}" for key, value in _model(trial.terms).items())
    config.write_text("\n".join(["[models.fast]", *settings]))
    usual = {k: v for k, v in os.environ.items() if not k.startswith(("SHIPPIES_", "OPENAI_"))}
    return usual | {
        "SHIPPIES_HOME": str(trial.folder / "home"),
        "XDG_CONFIG_HOME": str(trial.folder / "config"),
        "OPENAI_BASE_URL": trial.url,
        "OPENAI_API_KEY": KEY,
    }


def _model(terms: Terms) -> dict:
    return {
        "name": terms.model,
        "protocol": "tools" if terms.tool_calls else "blocks",
        "context_window": terms.context_tokens,
        "max_output_tokens": terms.reply_tokens,
        "timeout": REPLY_SECONDS,
    }
