import pytest

from shippies.tree import Tree
from subagents.skills import skills_of

SKILL = "---\nname: bill\ndescription: Use for a bill.\n---\nRound it\nonce.\n"


def own_skills(data, name="SKILL.md"):
    found = skills_of(Tree.of({f".agents/skills/bill/{name}": data}))
    return [skill for skill in found.values() if skill.folder]


@pytest.mark.parametrize(
    ("old", "new"), [(" ", "\xa0"), ("\n", "\r"), ("\n", "\r\n"), ("---\nname", "\n--- \nname ")]
)
def test_a_skill_reads_the_same_however_it_was_saved(old, new):
    assert own_skills(SKILL.replace(old, new), "skill.MD") == own_skills(SKILL) != []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SKILL.encode("utf-16"), "must be UTF-8"),
        (SKILL.replace("description", "summary"), "needs a `description`"),
        (SKILL.replace("bill.", "bill.\0"), "not valid YAML"),
        (SKILL.replace("bill.", "b" * 16_000), "over 16,000 characters"),
        (SKILL + " " * 1_000_000, "over 1,000,000 bytes"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_skill_that_cannot_be_used_is_named_with_the_cause(data, cause, caplog):
    assert own_skills(data) == []
    assert "bill/SKILL.md" in caplog.text and cause in caplog.text
