import re
from pathlib import Path

import pytest

from shippies.config import Limits, Model
from shippies.plan.load import load_plan
from shippies.plan.schema import plan_schema
from tests.manual import follow
from tests.model_server import ModelServer, calls

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch):
    """The demo borrows our pytest, whose plugins a user does not have and which slow each run."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def test_the_readme_does_what_it_shows(tmp_path):
    follow(ROOT / "README.md", tmp_path)


def test_the_tutorial_does_what_it_shows(tmp_path, monkeypatch):
    edit = {"find": "len(list(paid)) == 0", "replace": "next(paid, None) is None", "done": True}
    with ModelServer([calls(("edit", edit | {"path": "services/mail/receipt.py"}))]) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        follow(ROOT / "docs/tutorial.md", tmp_path)


def test_a_page_that_shows_something_else_is_caught(tmp_path):
    (page := tmp_path / "page.md").write_text("```console\n$ echo 8 passed\n9 passed\n```\n")
    with pytest.raises(AssertionError, match=re.escape("$ echo 8 passed")):
        follow(page, tmp_path)


def unexplained(keys, page):
    text = (ROOT / page).read_text()
    return [key for key in keys if f"`{key}`" not in text]


def test_every_key_of_a_plan_and_of_a_model_is_in_the_reference():
    kinds = plan_schema()["$defs"].values()
    in_plans = [key for kind in kinds for key in kind.get("properties", ())]
    in_config = [*Model.__struct_fields__, *Limits.__struct_fields__]

    assert "known_failures" in in_plans
    assert unexplained(in_plans, "docs/plans.md") == []
    assert unexplained(in_config, "docs/models.md") == []


@pytest.mark.parametrize("name", ["fix", "optimize", "retire-api"])
def test_each_examples_plan_loads(name):
    assert load_plan(ROOT / "examples" / name / "plan.yaml").steps
