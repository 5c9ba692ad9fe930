"""Skills in the Agent Skills format: those in this folder, and the repository's own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from shippies.errors import Rejected, did_you_mean
from shippies.tree import REGULAR, Tree

HOMES = (".claude/skills", ".agents/skills", ".shippies/skills")
"""Where a repository keeps skills. Of two with one name, the later wins."""
FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(.*?)^---[ \t]*\r?$(.*)", re.DOTALL | re.MULTILINE)
PLAIN_VALUE = re.compile(r"^(name|description):[ \t]+([^\s\"'|>].*?)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    folder: str = ""
    """Where the repository has the files that the body refers to."""

    def text(self) -> str:
        files = f" (its files are in {self.folder}/)" if self.folder else ""
        return f"Skill {self.name}{files}:\n{self.body}"


def skills_of(tree: Tree) -> dict[str, Skill]:
    paths = [p for home in HOMES for p in tree.under(home) if p.endswith("/SKILL.md")]
    files = tree.read_many(path for path in paths if tree.mode(path) == REGULAR)
    own = (
        parse(data.decode("utf-8-sig", "replace"), path.removesuffix("/SKILL.md"))
        for path, data in files.items()
    )
    return {skill.name: skill for skill in (*_bundled(), *own) if skill}


def named(skills: Mapping[str, Skill], name: str) -> Skill:
    if name not in skills:
        hint = did_you_mean(name, skills) or f" The skills are {', '.join(skills)}."
        raise Rejected(f"there is no skill {name!r}.{hint}")
    return skills[name]


@cache
def _bundled() -> list[Skill | None]:
    files = sorted(Path(__file__).parent.glob("*/SKILL.md"))
    return [parse(file.read_text(encoding="utf-8"), "") for file in files]


@cache
def parse(text: str, folder: str) -> Skill | None:
    """Nothing for a skill with no description, or whose front matter cannot be read."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    parts = FRONT_MATTER.match(text)
    if not parts:
        return None
    # Authors write `description: Use when: ...`, which YAML refuses unless it is a block.
    header = PLAIN_VALUE.sub(r"\1: >-\n \2", parts[1])
    try:
        fields = YAML(typ="base").load(header)
    except (YAMLError, RecursionError):
        return None
    if not isinstance(fields, dict) or not isinstance(fields.get("description"), str):
        return None
    description = " ".join(fields["description"].split())[:1024]
    name = fields.get("name")
    name = name if name and isinstance(name, str) else folder.rpartition("/")[2]
    return Skill(name[:64], description, parts[2].strip(), folder) if description else None
