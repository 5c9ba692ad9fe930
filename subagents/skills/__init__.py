"""Skills in the Agent Skills format: those in this folder, and the repository's own."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from shippies.errors import Rejected, did_you_mean
from shippies.source import text_of
from shippies.tree import LINK, Tree
from shippies.typed import NO_BREAK_SPACE

HOMES = (".claude/skills", ".agents/skills", ".shippies/skills")
"""Where a repository keeps skills. Of two with one name, the later wins."""
LARGEST, LONGEST_HEADER = 1_000_000, 16_000
NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
PLAIN_VALUE = re.compile(r"^(name|description) *:[ \t]*+(?=[^\s\"'|>])", re.MULTILINE)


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
    found = (path for home in HOMES for path in tree.under(home) if tree.mode(path) != LINK)
    paths = [path for path in found if path.lower().endswith("/skill.md")]
    files = tree.read_many(path for path in paths if tree.size(path) <= LARGEST)
    own = (_usable(path, files.get(path)) for path in paths)
    return {skill.name: skill for skill in (*_bundled(), *own) if skill}


def named(skills: Mapping[str, Skill], name: str) -> Skill:
    if name not in skills:
        hint = did_you_mean(name, skills) or f" The skills are {', '.join(skills)}."
        raise Rejected(f"there is no skill {name!r}.{hint}")
    return skills[name]


@cache
def _bundled() -> list[Skill]:
    return [parse(file.read_bytes()) for file in sorted(Path(__file__).parent.glob("*/SKILL.md"))]


@cache
def _usable(path: str, data: bytes | None) -> Skill | None:
    """Another tool's broken skill stops no run. Cached, so that a run warns once."""
    warn, folder = logging.getLogger(__name__).warning, path.rpartition("/")[0]
    try:
        if data is None:
            raise Rejected(f"it holds over {LARGEST:,} bytes. Move text to files beside it.")
        skill = parse(data, folder)
    except Rejected as error:
        warn("Skipped the skill %r: %s", path, error)
        return None
    if not (NAME.fullmatch(skill.name) and folder.endswith(f"/{skill.name}")):
        warn("%r is named %r. A skill's name is its folder's, in a-z, 0-9 and -.", path, skill.name)
    return skill


def parse(data: bytes, folder: str = "") -> Skill:
    parts = FRONT_MATTER.match(re.sub(r"\r\n?", "\n", text_of(data)).replace(NO_BREAK_SPACE, " "))
    if not parts:
        raise Rejected("it must be UTF-8, and start with front matter between two lines of ---.")
    fields = _fields(parts[1])
    if not (description := " ".join(fields.get("description", "").split())[:1024]):
        raise Rejected("its front matter needs a `description`.")
    name = fields.get("name", "").strip() or folder.rpartition("/")[2]
    return Skill(name[:64], description, parts[2].strip(), folder)


def _fields(header: str) -> dict[str, str]:
    from ruamel.yaml import YAML

    from shippies.plan.document import UNREADABLE

    if len(header) > LONGEST_HEADER:
        raise Rejected(f"its front matter holds over {LONGEST_HEADER:,} characters.")
    try:
        # Authors write `description: Use when: ...`, which YAML refuses unless it is a block.
        fields = YAML(typ="base").load(PLAIN_VALUE.sub(r"\1: >-\n ", header))
    except (*UNREADABLE, TypeError, RecursionError) as error:
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise Rejected(f"its front matter is not valid YAML: {cause}.") from None
    pairs = fields.items() if isinstance(fields, dict) else ()
    return {key: value for key, value in pairs if isinstance(value, str)}
