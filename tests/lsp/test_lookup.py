import pytest

from lsp.lookup import Place, open_lookup
from shippies.config import Config
from shippies.errors import Rejected
from shippies.tree import Tree
from tests.lsp.refactoring import SCALE

pytestmark = pytest.mark.anyio

FILES = SCALE | {
    "yard/__init__.py": "from .scale import weigh\n",
    "dock.py": "from yard import weigh as w\nclass Weigher:\n    def f(self): self.kg = w(1)\n",
}


@pytest.fixture
async def lookup(tmp_path):
    async with open_lookup(Tree.of(FILES), tmp_path, Config()) as opened:
        yield opened


async def test_find_puts_the_exact_name_first(lookup):
    assert [place.name for place in await lookup.find("weigh")] == [
        "yard.scale.weigh",
        "dock.Weigher",
    ]


@pytest.mark.parametrize("name", ["weigh", "yard.weigh", "scale.weigh", "yard/scale.py::weigh"])
async def test_any_spelling_leads_to_the_definition(lookup, name):
    expected = Place("yard/scale.py", 1, 5, "yard.scale.weigh", "def weigh(crate):")
    assert await lookup.definition(name) == [expected]


async def test_a_field_is_defined_where_it_is_assigned(lookup):
    assert [(p.line, p.column) for p in await lookup.definition("Weigher.kg")] == [(3, 23)]


async def test_references_go_through_aliases(lookup):
    found = {f"{place.path}:{place.line}" for place in await lookup.references("weigh")}
    assert found == {"dock.py:1", "dock.py:3", "yard/__init__.py:1", "yard/scale.py:1"}


async def test_an_unknown_name_is_said_to_be_so(lookup):
    with pytest.raises(Rejected, match="nothing in the project defines lift"):
        await lookup.references("lift")
