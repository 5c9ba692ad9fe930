import pytest

from shippies.config import Limits
from shippies.errors import Rejected
from subagents.agent.desk import GaveUp, Objection
from subagents.model.types import tokens_in
from tests.model_server import Says, calls, error
from tests.subagents.editing import SIZE, WHERE, run_editor

pytestmark = pytest.mark.anyio

FIXED = "def size(xs):\n    return len(xs)\n"
LONG = "".join(f"def f{n}(x):\n    return x + {n}\n\n\n" for n in range(1500))


def edit(find="xs.__len__()", replace="len(xs)", path="yard/size.py", **more):
    return "edit", {"path": path, "find": find, "replace": replace, **more}


@pytest.fixture
def repo(make_repo):
    return make_repo(
        {
            ".gitignore": ".env\n",
            ".env": "HIDDEN=1\n",
            "yard/size.py": SIZE,
            "dock/use.py": "from yard.size import size\n\nN = size([])\n",
            "dock/vault.py": "size = 'combination'\n",
            "tests/test_size.py": "def test_size():\n    assert True\n",
        }
    )


@pytest.mark.parametrize("done", [{"done": True}, {}])
async def test_a_simple_group_takes_one_small_request(repo, done):
    edited = await run_editor(repo, [calls(edit(**done))], step={"where": WHERE})
    assert edited.files == {"yard/size.py": FIXED}
    assert [request.size < 4000 for request in edited.requests] == [True]


@pytest.mark.parametrize(("step", "first"), [({}, {}), ({"where": WHERE}, {"done": False})])
async def test_work_of_several_turns_is_not_cut_short(repo, step, first):
    script = [calls(edit(**first)), calls(edit("def size", "def count")), "Finished."]
    edited = await run_editor(repo, script, step=step)
    assert edited.files == {"yard/size.py": FIXED.replace("size", "count")}
    earlier, later = edited.requests[0].messages, edited.requests[1].messages
    assert later[: len(earlier)] == earlier


async def test_saying_done_with_a_match_left_is_not_being_done(repo):
    script = [calls(edit("(xs):", "(xs,):", done=True)), calls(edit(done=True))]
    edited = await run_editor(repo, script, step={"where": WHERE})
    assert "Matches are left at yard/size.py:2" in edited.requests[1].last


async def test_a_failed_call_beside_a_good_one_gets_another_turn(repo):
    script = [calls(edit("nowhere"), edit(done=True)), "Finished."]
    assert "is not there" in (await run_editor(repo, script)).results[0]


async def test_nothing_to_change_is_no_edit(repo):
    edited = await run_editor(repo, ["NO CHANGE"])
    assert (edited.files, len(edited.requests)) == ({}, 1)


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (edit(replace="len(xs"), "syntax error"),
        (edit(replace="'[masked]'"), "stands for a secret"),
        (edit(path="yard/sise.py"), "Did you mean 'yard/size.py'"),
        (("create", {"path": "yard/size.py", "content": ""}), "exists"),
        (("create", {"path": "dock/new.py", "content": ""}), "beside the group's own"),
        (("create", {"path": "../out.py", "content": ""}), "beside the group's own"),
        (("create", {"path": "yard/.git/config", "content": ""}), "beside the group's own"),
        (edit("True", "1", "tests/test_size.py"), "tests and their data cannot be changed"),
        (edit("[]", "()", "dock/use.py"), "outside the group"),
        (("read", {"path": ".env"}), "no file .env"),
        (("read", {"path": "yard/../dock/vault.py"}), "is private"),
        (("read", {"path": "yard/size.py", "start": 9}), "has 2 lines"),
        (("read", {"path": "yard/size.py", "symbol": "sise"}), "Did you mean 'size'"),
        (("read", {"file": "yard/size.py"}), "The parameters of read are: path"),
        (("read", '{"path": "ya'), "were not JSON"),
        (("raed", {}), "Did you mean 'read'"),
        (("rewrite", {"pattern": "f($X)", "to": "g($Y)"}), "$Y"),
        (("rewrite", {"pattern": "size($X)", "to": "g($X)"}), "changed nothing"),
        (("search", {"query": "f($X)", "language": "pyton"}), "Did you mean 'python'"),
        (("load_skill", {"name": "migrate"}), "Did you mean 'migrate-api'"),
    ],
)
async def test_a_bad_call_changes_nothing_and_is_told_why(repo, call, says):
    config = {"private": ("dock/vault.py",)}
    edited = await run_editor(repo, [calls(call), "NO CHANGE"], config=config)
    assert says in edited.results[0]
    assert edited.files == {}


async def test_the_tools_find_their_way_round_all_but_private_files(repo):
    script = [
        calls(
            ("search", {"query": "size"}),
            ("search", {"query": "size($X)", "language": "python", "path": None}),
            ("outline", {"path": "dock"}),
            ("outline", {"path": "yard/size.py"}),
            ("lookup", {"name": "size"}),
            ("lookup", {"name": "yard.size.size", "references": True}),
            ("load_skill", {"name": "migrate-api"}),
        ),
        "NO CHANGE",
    ]
    edited = await run_editor(repo, script, config={"private": ("**/vault.py",)})
    text, pattern, folder, outline, definition, references, skill = edited.results
    assert "tests/test_size.py:1: def test_size():" in text
    assert (pattern, folder) == ("dock/use.py:3: N = size([])", "use.py")
    assert (outline, definition) == ("1-2 def size(xs):", "yard/size.py:1: def size(xs):")
    assert "dock/use.py:3" in references
    assert "order of the parameters" in skill
    assert "vault" not in edited.requests[-1].text


async def test_rewrite_and_create_keep_a_files_line_ends_and_mark(make_repo):
    repo = make_repo({"yard/size.py": "\ufeff" + SIZE.replace("\n", "\r\n")})
    rewrite = {
        "pattern": WHERE[0],
        "to": "op.length_hint($X)",
        "imports": ["import operator as op"],
    }
    create = {"path": "yard/new.py", "content": "É = 1\n", "done": True}
    edited = await run_editor(repo, [calls(("rewrite", rewrite), ("create", create))])
    assert edited.files["yard/new.py"] == "É = 1\n"
    assert edited.files["yard/size.py"].startswith("\ufeffimport operator as op\r\n")
    assert edited.files["yard/size.py"].endswith("    return op.length_hint(xs)\r\n")


async def test_an_edit_needs_a_read_of_that_place_since_its_last_change(make_repo):
    def to(old, new):
        return edit(f"return x + {old}", f"return x + {new}", "yard/long.py")

    script = [
        calls(to(700, "a"), ("read", {"path": "yard/long.py", "symbol": "f900"})),
        calls(to(700, "(\n        1\n    )"), to(900, "b")),
        calls(("rewrite", {"pattern": "x + b", "to": "x + c"}), to("c", "d")),
        "Finished.",
    ]
    edited = await run_editor(make_repo({"yard/long.py": LONG}), script)
    refused = [result.startswith("Error: you have not read") for result in edited.results]
    assert refused == [True, False, False, False, False, True]
    assert "lines 3601-3602 of 6000" in edited.results[1]


async def test_an_edit_that_makes_more_tests_fail_is_undone(repo):
    async def check(edits):
        wrong = b"- 1" in edits["yard/size.py"].data
        return Objection("test_size fails", 1) if wrong else None

    script = [
        calls(edit(replace="len(xs) - 1", done=True), ("run_tests", {})),
        calls(("read", {"path": "yard/size.py"}), edit(), ("run_tests", {})),
        "Finished.",
    ]
    edited = await run_editor(repo, script, check=check)
    assert "undone.\ntest_size fails" in edited.results[1]
    assert (edited.results[-1], edited.files) == ("The tests pass.", {"yard/size.py": FIXED})


@pytest.mark.parametrize("gives_up", [True, False])
async def test_an_unsolved_group_returns_to_its_best_state(repo, gives_up):
    async def check(edits):
        return Objection("one of three still fails", -2)

    script = [calls(edit(), ("run_tests", {})), calls(edit("len(xs)", "0"))]
    script.append(calls(("give_up", {"reason": "the tests contradict each other"})))
    if gives_up:
        with pytest.raises(GaveUp, match="contradict") as raised:
            await run_editor(repo, script, check=check)
        assert raised.value.edits["yard/size.py"].data.decode() == FIXED
    else:
        edited = await run_editor(repo, script, check=check, config={"limits": Limits(turns=2)})
        assert edited.files == {"yard/size.py": FIXED}


async def test_a_model_that_repeats_itself_is_stopped(repo):
    with pytest.raises(Rejected, match="stuck, repeating edit yard/size"):
        await run_editor(repo, [calls(edit("nowhere"))])


async def test_long_output_goes_to_a_file_that_can_be_read(repo):
    async def check(edits):
        return Objection("".join(f"line {n}\n" for n in range(1, 9001)))

    read = ("read", {"path": "@output-1", "start": 5000, "end": 5000})
    edited = await run_editor(repo, [calls(("run_tests", {}), read), "NO CHANGE"], check=check)
    assert len(edited.results[0]) < 5000
    assert "line 5000\n" in edited.results[1]


@pytest.mark.parametrize("is_told", [True, False])
async def test_the_conversation_is_kept_within_the_window(make_repo, is_told):
    answered = []

    def script(request):
        if tokens_in(request.body) > 6000:
            return error(400, "This model's maximum context length is 6000 tokens.")
        answered.append(request)
        read = {"path": "yard/long.py", "start": len(answered) * 300}
        return calls(("read", read)) if len(answered) < 15 else "NO CHANGE"

    window = {"context_window": 6000} if is_told else {}
    edited = await run_editor(make_repo({"yard/long.py": LONG}), script, **window)
    assert len(edited.requests) == 15 + (not is_told)
    assert "Task: Use len()." in edited.requests[-1].text
    assert "lines 4200-4399" in edited.requests[-1].last


async def test_a_resumed_attempt_pays_for_nothing_twice(repo):
    script = [calls(("search", {"query": "size"})), calls(edit(done=True))]
    first = await run_editor(repo, script)
    again = await run_editor(repo, script, replies=first.paid)
    assert (again.requests, again.files) == ([], first.files)


async def test_a_secret_in_the_code_is_masked_and_survives(make_repo):
    repo = make_repo({"yard/size.py": f"KEY = 'made-up-secret'\n{SIZE}"})
    edited = await run_editor(repo, [calls(edit()), "Finished."], secrets=["made-up-secret"])
    assert "made-up-secret" not in edited.requests[-1].text
    assert edited.files == {"yard/size.py": f"KEY = 'made-up-secret'\n{FIXED}"}


@pytest.mark.parametrize("refusal", [error(400, "m does not support tools"), f"```\n{FIXED}```"])
async def test_a_model_with_no_tools_gets_blocks_from_then_on(repo, monkeypatch, refusal):
    monkeypatch.setattr("subagents.model.protocols._file", lambda _: repo.parent / "protocol")
    script = lambda request: refusal if request.tools else f"```python\n{FIXED}```"  # noqa: E731
    runs = [await run_editor(repo, script, step={"where": WHERE}) for _ in range(2)]
    assert [run.files for run in runs] == [{"yard/size.py": FIXED}] * 2
    assert [bool(request.tools) for request in runs[1].requests] == [False]


@pytest.mark.parametrize("lapse", [f"```\n{FIXED}```", Says(None), "Let me fix that:"])
async def test_a_model_that_has_called_tools_is_reminded_to(repo, lapse):
    script = [calls(("outline", {"path": "."})), lapse, calls(edit(done=True))]
    edited = await run_editor(repo, script)
    assert edited.files == {"yard/size.py": FIXED}
    assert all(request.tools for request in edited.requests)
