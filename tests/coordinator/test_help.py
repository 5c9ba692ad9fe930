import re
import subprocess
from pathlib import Path

import pytest
import typer

from coordinator.cli import app
from shippies.plan.load import parse_plan

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])]


def commands(group, name="shippies-coord"):
    for word, command in group.commands.items():
        yield f"{name} {word}", command
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")


COMMANDS = dict(commands(typer.main.get_command(app)))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_its_options_are_in_the_reference(name):
    section = (ROOT / "docs/cli.md").read_text().split(f"`{name}`\n")[1].split("\n#")[0]
    flags = [flag for option in COMMANDS[name].params for flag in option.opts if flag[0] == "-"]

    assert f"Example: {name}" in COMMANDS[name].help
    assert [flag for flag in flags if flag not in section] == []


def test_the_list_of_commands_cuts_no_summary_short():
    lines = subprocess.check_output(["shippies-coord", "--help"], text=True).splitlines()
    assert [line for line in lines[1:] if line.endswith("...")] == []


def test_bash_completes_commands_and_options():
    script = '''eval "$(shippies-coord --show-completion)"
        read -ra registered < <(complete -p shippies-coord)
        COMP_WORDS=(shippies-coord "$@") COMP_CWORD=$#
        "${registered[-2]}" shippies-coord
        echo "${COMPREPLY[@]}"'''

    def completed(*words):
        return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).strip()

    assert completed("opt") == "optimize"
    assert completed("apply", "--acc") == "--accept-review"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_manuals_plans_load_and_its_links_lead_somewhere(page):
    text = page.read_text()
    for block in re.findall(r"```yaml[^\n]*\n(.*?)```", text, re.DOTALL):
        if re.search(r"^steps:", block, re.MULTILINE):
            assert parse_plan(block).steps
    links = re.findall(r"\]\((?!http|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
