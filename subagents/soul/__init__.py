"""The system prompts, kept as Markdown. Every byte here is paid for in every request."""

from functools import cache
from pathlib import Path


@cache
def prompt(*names: str) -> str:
    folder = Path(__file__).parent
    return "\n\n".join((folder / f"{n}.md").read_text(encoding="utf-8").strip() for n in names)
