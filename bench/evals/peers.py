"""aider and mini-swe-agent, each set up as its docs advise for the model.

Both are told which files the reference changes, which we are not. Neither gives a verdict, so
theirs is SUCCESS if they changed something and the visible suite passes.
"""

import json
import shlex
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.evals.confined import confined
from bench.evals.inspection import is_test
from bench.evals.proxy import REPLY_SECONDS
from bench.evals.records import Status
from bench.evals.repository import reference
from bench.evals.trial import KEY, Trial
from bench.projects import git
from bench.timing import peer

BRIEF_OUTPUT = "--tb=short --exitfirst --disable-warnings -rN"
"""So that the failures fit a small context."""
OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MSWEA_CONFIGURED": "true",
    "MSWEA_COST_TRACKING": "ignore_errors",
}


@dataclass(frozen=True)
class Peer:
    requirement: str
    program: str
    arguments: Callable[[Trial, Path], Sequence[str]]
    """It may write settings into the folder."""

    def install(self) -> Path:
        return peer(self.requirement, self.program).resolve()

    def work(self, trial: Trial) -> Status:
        program = self.install()
        with tempfile.TemporaryDirectory() as settings:
            done = confined(
                trial.root,
                shlex.join(map(str, [program, *self.arguments(trial, Path(settings))])),
                timeout=REPLY_SECONDS * trial.terms.requests,
                readable=[program.parents[1], Path(settings)],
                services=(trial.address,),
                env=OFFLINE | {"OPENAI_API_BASE": trial.url, "OPENAI_API_KEY": KEY},
            )
        (trial.folder / "output.txt").write_text(done.output)
        changed = git(trial.root, "status", "--porcelain")
        green = changed and confined(trial.root, trial.scenario.tests).code == 0
        return "SUCCESS" if green else "REVIEW"


def hint(trial: Trial) -> list[str]:
    return [path for path in reference(trial.scenario) if not is_test(path)]


def test_command(trial: Trial) -> str:
    return f"{trial.scenario.tests} {BRIEF_OUTPUT}"


def message(trial: Trial) -> str:
    parts = [trial.scenario.instruction]
    if files := hint(trial):
        parts.append(f"The code to change is in {', '.join(files)}.")
    output = confined(trial.root, test_command(trial)).output
    return "\n\n".join([*parts, f"`{test_command(trial)}` runs the tests. It prints:", output])


def aider(trial: Trial, settings: Path) -> list:
    terms, model = trial.terms, f"openai/{trial.terms.model}"
    known = {"max_input_tokens": terms.context_tokens, "max_output_tokens": terms.reply_tokens}
    known |= {"litellm_provider": "openai", "mode": "chat"}
    (settings / "models.json").write_text(json.dumps({model: known}))
    # Its docs advise adding only the files to edit, and --yes-always adds all that are mentioned.
    (settings / "ignore").write_text("test_*.py\nconftest.py\n")
    weak = ("--edit-format", "whole", "--map-tokens", 0)  # As its troubleshooting pages advise.
    return [
        *(() if terms.tool_calls else weak),
        *("--model", model, "--model-metadata-file", settings / "models.json"),
        *("--test-cmd", test_command(trial), "--auto-test", "--aiderignore", settings / "ignore"),
        # A commit message or a summary of the chat would use a request up.
        *("--no-auto-commits", "--max-chat-history-tokens", terms.context_tokens),
        *("--chat-history-file", "/tmp/chat.md", "--input-history-file", "/tmp/input"),
        *("--no-check-update", "--no-analytics", "--no-show-release-notes", "--no-detect-urls"),
        *("--no-show-model-warnings", "--no-gitignore", "--no-stream", "--no-pretty"),
        *("--timeout", REPLY_SECONDS, "--yes-always", "--message", message(trial), *hint(trial)),
    ]


def mini(trial: Trial, _: Path) -> list:
    terms = trial.terms
    text_based = ("--config", "mini_textbased.yaml", "--model-class", "litellm_textbased")
    return [
        *(("--config", "mini.yaml") if terms.tool_calls else text_based),
        *("--config", f"agent.step_limit={terms.requests}"),
        *("--config", "agent.max_consecutive_format_errors=0"),
        *("--config", f"model.model_kwargs.timeout={REPLY_SECONDS}"),
        *("--model", f"openai/{terms.model}", "--yolo", "--exit-immediately"),
        *("--task", message(trial)),
    ]


PEERS = {
    "aider": Peer("aider-chat==0.86.2", "aider", aider),
    "mini": Peer("mini-swe-agent==2.4.6", "mini", mini),
}
