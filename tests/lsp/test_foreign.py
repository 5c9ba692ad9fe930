import shutil

import pytest

from lsp.lookup import open_lookup
from shippies.config import Config
from shippies.errors import Rejected
from shippies.tree import Tree
from tests.lsp.refactoring import renamed

pytestmark = pytest.mark.skipif(
    not shutil.which("typescript-language-server"),
    reason="typescript-language-server is not on PATH",
)

MARKED = {
    "tsconfig.json": '{"compilerOptions": {"strict": true}}',
    "src/scale.ts": "export function §(n: number) { return n * 2; }\n",
    "src/index.ts": 'export { § } from "./scale";\n',
    "src/use.ts": 'import { § } from "./index";\r\n// We weigh it.\r\n'
    'export const x = ["🚢", §(1)];\r\n',
    "src/decoy.ts": "function weigh() {}\nweigh();\nexport const loose = (m: any) => m.weigh(1);\n",
}
FILES = {path: text.replace("§", "weigh") for path, text in MARKED.items()}


def test_a_typescript_symbol_is_renamed_across_files():
    result = renamed(FILES, "src/scale.ts::weigh")
    assert result.files == {path: text.replace("§", "measure") for path, text in MARKED.items()}
    assert result.places == ["src/decoy.ts:3"]


def test_a_name_that_is_taken_fails_and_says_where():
    with pytest.raises(Rejected, match=r"src/use\.ts:\d"):
        renamed(FILES, "src/scale.ts::weigh", "x")


@pytest.mark.anyio
async def test_lookup_goes_through_the_server(tmp_path):
    async with open_lookup(Tree.of(FILES), tmp_path, Config()) as lookup:
        found, used = await lookup.find("weigh"), await lookup.references("src/scale.ts::weigh")
    assert {"src/decoy.ts::weigh", "src/scale.ts::weigh"} <= {place.name for place in found}
    assert {place.path for place in used} == {"src/scale.ts", "src/index.ts", "src/use.ts"}
