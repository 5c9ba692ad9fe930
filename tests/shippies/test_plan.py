import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.errors import Refused
from shippies.plan.load import MAX_BYTES, load_plan, parse_plan
from shippies.plan.schema import plan_schema

EDIT = "steps:\n  - type: edit\n    file: a.py\n    find: x\n    replace: y\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            EDIT.replace("edit", "eidt"),
            "plan.yaml:2: unknown step type 'eidt'. Did you mean 'edit'?",
        ),
        (
            EDIT.replace("replace", "replce"),
            "plan.yaml:5: unknown key 'replce'. Did you mean 'replace'?",
        ),
        (EDIT + "    find: z\n", "plan.yaml:6: duplicate key 'find'"),
        (EDIT.replace("    find: x\n", ""), "plan.yaml:2: this step needs 'find'"),
        (EDIT.replace("find: x", "find: [x]"), "plan.yaml:4: 'find' takes text, not a list. Put"),
        (EDIT.replace("find: x", "find:"), "plan.yaml:4: 'find' cannot be empty"),
        *(
            (EDIT.replace(": y", f": {text}"), "plan.yaml:5: put text that starts with '!'")
            for text in ("!done", "&mut x", "#fff")
        ),
        (EDIT.replace("    find", "\tfind"), "plan.yaml:4: not valid YAML: a tab"),
        (EDIT.replace("a.py", "b/../../a.py"), "plan.yaml:3: 'b/../../a.py' is outside"),
        (EDIT.replace("a.py", "sub/.GIT/config"), "plan.yaml:3: 'sub/.GIT/config' is inside .git"),
        (EDIT + "    optional: maybe\n", "plan.yaml:6: 'optional' takes true or false"),
        (
            EDIT + "    needs: [edit1]\n",
            "plan.yaml:6: no step has the id 'edit1'. Did you mean 'edit-1'?",
        ),
        (EDIT + "    id: a\n    needs: a\n", "plan.yaml:7: steps need each other: a needs a"),
        (EDIT + "tests:\n  timeout: soon\n", "plan.yaml:7: 'timeout' takes a number"),
        (EDIT + "test: make\n", "plan.yaml:6: unknown key 'test'. Did you mean 'tests'?"),
        (
            "steps:\n- {type: task, prompt: p, split: files}",
            "2: 'split' cannot be 'files'. Did you",
        ),
        ("steps:\n- {type: move, to: a}", "plan.yaml:2: a move takes either 'module' or 'symbol'"),
        ("", "plan.yaml:1: a plan needs 'steps'"),
        ("- type: edit", "plan.yaml:1: a plan must be a mapping"),
        ("steps: &a [*a]", "levels deep"),
        ("steps: " + "[" * 60, "levels deep"),
        (f"a: &a {'x' * 30_000}\nsteps: [{'*a,' * 700}]", "20,000,000 characters"),
        (f"a: &a [{'x,' * 500}]\nsteps: [{'*a,' * 500}]", "200,000 values"),
        (EDIT.replace("file: ", "file:\xa0"), "Line 3 has a no-break space"),
        (f"```yaml\n{EDIT}```", "plan.yaml:1: not valid YAML: it cannot start with '`'"),
        (EDIT.replace(": y", r': "\ud800"'), "plan.yaml:5: a '\\u' escape"),
        (EDIT.replace(": y", r': "\U99999999"'), "plan.yaml:5: not valid YAML"),
        (f"%YAML 1.9\n---\n{EDIT}", "not valid YAML"),
        (EDIT + "tests: [make, ' ']", "plan.yaml:6: a test command is blank"),
        (f"steps:\n- {{type: task, prompt: p, where: 'f({'$$$,' * 9})'}}", "8 `$$$` lists"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_mistake_is_refused_with_its_line_and_cause(text, said):
    with pytest.raises(Refused) as refusal:
        parse_plan(text)
    assert said in str(refusal.value)


@pytest.mark.parametrize("typed", ["1.10", "off", "0755", "null", "~", "2027-01-02", "1e3"])
def test_text_is_kept_as_typed(typed):
    assert parse_plan(EDIT.replace(": y\n", f": {typed}\n")).steps[0].replace == typed


@pytest.mark.parametrize(
    "unset", ["tests:", "tests: null", "format: ~", "tests: {command: null, network: null}"]
)
def test_a_setting_that_is_null_or_empty_is_not_set(unset):
    assert parse_plan(EDIT + unset) == parse_plan(EDIT)


def test_a_plan_in_json_keeps_characters_that_take_two_escapes():
    step = {"type": "create", "file": "a", "content": "🚢"}
    assert parse_plan(json.dumps({"steps": [step]})).steps[0].content == "🚢"


def test_short_forms_mean_the_long_ones():
    short = "tests: make\nsteps:\n- {type: task, prompt: p, paths: ./a/, induce: No}"
    long = "tests: {command: [make]}\nsteps:\n- {type: task, prompt: p, paths: [a], induce: false}"
    assert parse_plan(short) == parse_plan(long)


def test_a_merged_mapping_gives_way_to_the_steps_own_keys():
    plan = parse_plan("steps:\n- &a {type: create, file: a, content: x}\n- {<<: *a, file: b}")
    assert [(step.file, step.content) for step in plan.steps] == [("a", "x"), ("b", "x")]


def test_a_step_waits_for_a_later_one_that_it_needs():
    steps = [{"id": name, "type": "delete", "file": name} for name in "abc"]
    steps[0]["needs"] = ["b"]
    assert [step.id for step in parse_plan(json.dumps({"steps": steps})).steps] == ["b", "a", "c"]


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    text = EDIT.replace(": y\n", ": |\n      größe\n      b\n")
    (tmp_path / "plan.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_plan(tmp_path / "plan.yaml") == parse_plan(text)


@pytest.mark.parametrize(
    ("data", "said"),
    [(b"#\n# \xe9", ":2: this is not UTF-8"), (b"#" * MAX_BYTES + b"#", "at most")],
    ids=["latin-1", "too large"],
)
def test_an_unreadable_file_is_refused(tmp_path, data, said):
    (tmp_path / "plan.yaml").write_bytes(data)
    with pytest.raises(Refused, match=said):
        load_plan(tmp_path / "plan.yaml")


@given(st.integers(0, len(EDIT)), st.text("-:[]{}&*!|>'\"#%?<, \n\ta\\0", max_size=8))
def test_any_typing_slip_gives_a_plan_or_a_refusal_with_a_line(at, slip):
    try:
        assert parse_plan(EDIT[:at] + slip + EDIT[at:]).steps
    except Refused as refusal:
        assert str(refusal).split(":")[1].isdigit()


def test_the_schema_names_each_step_and_its_keys():
    signature = plan_schema()["$defs"]["Signature"]
    assert signature["additionalProperties"] is False
    assert {"type", "symbol"} == set(signature["required"])
    assert "string" in signature["properties"]["pass"]["type"]
