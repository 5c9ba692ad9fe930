import pytest

from shippies.config import Config
from shippies.errors import Rejected
from shippies.secrets import Secrets
from shippies.tree import Tree
from subagents.excerpts import clipped
from subagents.memory import memory_file, recall, remember
from subagents.outline import outline
from subagents.reader import read
from subagents.review import review
from subagents.skills import skills_of
from tests.subagents.editing import SIZE, WHERE, job_in
from tests.subagents.scripted import CALL, scripted

pytestmark = pytest.mark.anyio

FILLER = "".join(f"def f{n}(x):\n    return x + {n}\n\n\n" for n in range(1500))


async def brief_of(root, private=(), secrets=(), **step):
    store, job = job_in(root, **step)
    return await read(job, store, Config(private=private), Secrets(frozenset(secrets)))


async def test_a_long_file_shows_its_imports_and_the_function_at_each_match(make_repo):
    repo = make_repo({"yard/m.py": f"import os\n\n\n{FILLER}@cache\n{SIZE}", "yard/b.bin": b"\0"})
    text = (await brief_of(repo, where=WHERE)).text()
    assert "Matches: yard/m.py:6006" in text
    assert f"yard/m.py, lines 6004-6006 of 6006:\n```\n@cache\n{SIZE}```" in text
    assert "import os" in text
    assert "def f" not in text


async def test_with_no_pattern_short_files_are_whole_and_long_ones_in_outline(make_repo):
    text = (await brief_of(make_repo({"yard/long.py": FILLER, "yard/m.py": SIZE}))).text()
    assert SIZE in text
    assert "yard/long.py, 6000 lines, in outline:\n1-2 def f0(x):" in text


async def test_a_smaller_brief_keeps_the_task_and_the_rejection(make_repo):
    brief = await brief_of(make_repo({"yard/m.py": FILLER[:9000], "AGENTS.md": "Rule. " * 2000}))
    request = brief.after("test_a fails\n" + "noise\n" * 5000).within(3000).request()
    assert len(request) <= 3000
    assert "Use len()." in request
    assert "test_a fails" in request


async def test_guidance_runs_from_the_root_down_and_covers_only_the_group(make_repo):
    files = {"CLAUDE.md": "\ufeffAt the root.\r\n", "dock/AGENTS.md": "Elsewhere."}
    files |= {"yard/AGENTS.md": "Overridden.", "yard/AGENTS.override.md": "Nearest."}
    repo = make_repo(files | {"yard/m.py": SIZE})
    (repo / "AGENTS.md").symlink_to("CLAUDE.md")
    guidance = (await brief_of(repo, where=WHERE)).guidance
    assert [line for line in guidance.split("\n") if line.endswith(".")] == [
        "At the root.",
        "Nearest.",
    ]


async def test_private_files_and_secrets_are_in_no_brief(make_repo):
    files = {"yard/vault.py": "combination", "AGENTS.md": "combination", "yard/m.py": "'s3cr3t-1'"}
    brief = await brief_of(make_repo(files), ("yard/vault.py", "AGENTS.md"), ["s3cr3t-1"])
    text = brief.after("it printed s3cr3t-1").text()
    assert not any(word in text for word in ("combination", "vault", "s3cr3t-1"))


async def test_a_named_skill_is_in_the_brief_and_the_repositorys_wins(make_repo):
    skill = "---\nname: migrate-api\ndescription: Ours.\n---\nSee notes.md.\n"
    repo = make_repo({"yard/m.py": SIZE, ".agents/skills/migrate-api/SKILL.md": skill})
    text = (await brief_of(repo, skills=("migrate-api",))).text()
    assert "(its files are in .agents/skills/migrate-api/):\nSee notes.md." in text
    with pytest.raises(Rejected, match="Did you mean 'write-tests'"):
        await brief_of(repo, skills=("write-test",))


@pytest.mark.parametrize(
    ("header", "description"),
    [
        ("name: a\ndescription: Use when: it rains", "Use when: it rains"),
        ("name: a\r\ndescription: 'Quoted: text'\r", "Quoted: text"),
        ("description: >\n  Two\n  lines\nmetadata:\n  k: v", "Two lines"),
        ("name: a\ndescription: Two\n  lines", "Two lines"),
        ("name: a", None),
        ("name: [a\ndescription: [", "["),
        ("{", None),
    ],
)
def test_skills_are_read_leniently(header, description):
    tree = Tree.of({".claude/skills/a/SKILL.md": f"\ufeff---\n{header}\n---\nBody"})
    found = [skill.description for skill in skills_of(tree).values() if skill.folder]
    assert found == ([description] if description else [])


async def test_notes_reach_the_groups_that_they_concern_outside_the_request(make_repo):
    repo = make_repo({"yard/m.py": SIZE})
    store, _ = job_in(repo)
    before = await brief_of(repo)
    for _ in range(2):
        remember(store, "len() was\nrejected", about="yard")
    remember(store, "not ours", about="dock")
    with memory_file(store).open("a") as file:
        file.write("- The user's own line")
    after = await brief_of(repo)
    assert after.notes == ("- `yard`: len() was rejected", "- The user's own line")
    assert after.request() == before.request()
    assert not memory_file(store).is_relative_to(repo)


def test_only_the_newest_notes_are_recalled(make_repo):
    store, _ = job_in(make_repo({}))
    for number in range(200):
        remember(store, f"note {number} " * 5)
    notes = recall(store, ["a.py"])
    assert "note 199" in notes[-1]
    assert sum(map(len, notes)) <= 1200


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("m.py", "class A:\n\f\n    def b(self): pass\n", "1-3 class A:\n  3-3 def b(self): pass"),
        ("m.ts", "export class A {\n  b() {}\n}\n", "1-3 class A {\n  2-2 b() {}"),
        ("m.go", "package m\nfunc A() {\n}\n", "2-3 func A() {"),
        ("m.rs", "impl A {\n    fn b() {}\n}\n", "2-2 fn b() {}"),
        ("m.txt", "def a(): pass", ""),
    ],
)
def test_an_outline_in_each_language(path, text, expected):
    assert outline(path, text) == expected


@pytest.mark.parametrize(
    ("said", "found"),
    [
        ("OK", []),
        ("- `yard/m.py:2`: off by one\nOK", [("yard/m.py", 2)]),
        ("This is not OK.", [(None, None)]),
        ("", [(None, None)]),
    ],
)
async def test_a_review_finds_nothing_only_where_it_clearly_approves(make_repo, said, found):
    _, job = job_in(make_repo({}))
    async with scripted([said]) as s:
        findings = await review(job, "+ return len(xs) - 1", CALL, s.models)
    assert [(finding.file, finding.line) for finding in findings] == found


def test_a_very_deep_expression_has_an_outline():
    assert (
        outline("m.py", "N = (1" + "\n+ 1" * 3000 + ")\ndef a(): pass") == "3002-3002 def a(): pass"
    )


def test_a_skill_with_a_bad_name_is_used_with_a_warning(caplog):
    names = {"fine": "fine", "Loud": "Loud", "here": "elsewhere"}
    texts = {
        f".agents/skills/{folder}/SKILL.md": f"---\nname: {name}\ndescription: Named.\n---\n"
        for folder, name in names.items()
    }
    assert skills_of(Tree.of(texts)).keys() >= set(names.values())
    assert sorted(record.args[1] for record in caplog.records) == ["Loud", "elsewhere"]


def test_a_secret_that_a_clip_cuts_in_two_is_still_masked():
    secret = "Zq7RkW2xLm9PvT4nHs6YbD3c"
    sent = Secrets(frozenset([secret])).mask(clipped(f"{secret}{'-' * 99}{secret}", 40))
    assert not any(secret[n : n + 4] in sent for n in range(len(secret) - 3))
