"""Shippies as a Harbor agent."""

import json
import shlex
from pathlib import Path

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from pydantic import Field, field_validator

from bench.evals.harbor import ARGUMENTS, REVIEW

HOME = "/installed-agent"
COMMAND = f"{HOME}/shippies/bin/shippies-coord"


class Options(InstalledAgentOptions):
    source: str = Field(description="A wheel on this machine, or a URL that pip can install.")
    sandbox: bool = Field(True, description="False where the container allows no sandbox in it.")

    @field_validator("source")
    @classmethod
    def _is_no_bare_name(cls, source: str) -> str:
        # The project is in no registry, so whatever has its name there is a stranger's.
        if "://" not in source and not (source.endswith(".whl") and Path(source).is_file()):
            raise ValueError(f"{source} is no wheel or URL. Make a wheel: pip wheel --no-deps .")
        return source


class Shippies(BaseInstalledAgent):
    options_model = Options
    capabilities = AgentCapabilities(atif=True)

    @staticmethod
    def name() -> str:
        return "shippies"

    def get_version_command(self) -> str:
        return f"{COMMAND} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    async def install(self, environment: BaseEnvironment) -> None:
        lacks_venv = (await environment.exec("python3 -c 'import ensurepip'")).return_code != 0
        await self.ensure_system_dependencies(environment, ("git", *["python_venv"] * lacks_venv))
        source = self.options.source
        if "://" not in source:
            await environment.upload_file(source, uploaded := f"{HOME}/{Path(source).name}")
            source = f"file://{uploaded}"
        install = shlex.join([f"{HOME}/shippies/bin/pip", "install", "-q", f"shippies @ {source}"])
        await self.exec_as_root(environment, f"python3 -m venv {HOME}/shippies && {install}")

    @with_prompt_template
    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        arguments = await self._arguments(instruction, environment)
        arguments += [] if self.options.sandbox else ["--no-sandbox"]
        log, trajectory = (self.environment_logs_dir / n for n in ("run.txt", "trajectory.json"))
        # Harbor takes any other exit than 0 for a crash, but REVIEW's 1 is an answer.
        work = f"""{shlex.join([COMMAND, *arguments])} 2>&1 </dev/null | tee {log}
            code=$?; [ $code = 1 ] || exit $code
            mkdir -p $(dirname {REVIEW}) && cp {log} {REVIEW}"""
        try:
            await self.exec_as_agent(environment, work, env=self._model())
            await self.exec_as_agent(environment, f"{COMMAND} apply --accept-review")
        finally:
            await environment.exec(f"{COMMAND} show --atif > {trajectory} || rm {trajectory}")

    async def _arguments(self, instruction: str, environment: BaseEnvironment) -> list[str]:
        """The task's own, or else a plan whose one step is the instruction."""
        given = (await environment.exec(f"printenv {ARGUMENTS}")).stdout
        if arguments := shlex.split(given or ""):
            return arguments
        plan = {"steps": [{"type": "task", "prompt": instruction, "split": "none"}]}
        file = self.logs_dir / "plan.yaml"
        file.write_text(json.dumps(plan, ensure_ascii=False), encoding="utf-8")
        await environment.upload_file(file, f"{HOME}/plan.yaml")
        return ["run", f"{HOME}/plan.yaml"]

    def _model(self) -> dict[str, str]:
        """Harbor's names are `provider/model`. The endpoint says who the provider is."""
        given = {name: self._get_env(name) for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY")}
        given["SHIPPIES_MODEL"] = (self.model_name or "").split("/", 1)[-1]
        return {name: value for name, value in given.items() if value}

    def populate_context_post_run(self, context: AgentContext) -> None:
        if (file := self.logs_dir / "trajectory.json").exists():
            trajectory = json.loads(file.read_bytes())
            totals = trajectory["final_metrics"]
            context.n_input_tokens = totals["total_prompt_tokens"]
            context.n_output_tokens = totals["total_completion_tokens"]
            context.cost_usd = totals.get("total_cost_usd")
            context.metadata = {"status": trajectory["extra"]["report"]["status"]}
