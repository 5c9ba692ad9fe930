import shutil

import pytest

from lsp.lookup import open_lookup
from shippies.config import Config
from shippies.errors import Rejected, Unavailable
from shippies.sandbox.launch import fault
from shippies.tree import File, Tree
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
    "src/scale.test.ts": 'import { § } from "./scale";\ndescribe("weigh", () => §(1));\n',
    "guide.mdx": "We weigh each crate.\n",
    "src/Dock.vue": '<script>import { weigh } from "./scale"; weigh(1);</script>\n',
}
FILES = {path: text.replace("§", "weigh") for path, text in MARKED.items()}


def test_a_typescript_symbol_is_renamed_across_files():
    result = renamed(FILES, "src/scale.ts::weigh")
    assert result.files == {path: text.replace("§", "measure") for path, text in MARKED.items()}
    assert result.places == ["src/Dock.vue:1", "src/decoy.ts:3"]


def test_packages_of_a_monorepo_need_not_be_installed():
    files = {
        "scale/package.json": '{"name": "@yard/scale", "main": "index.ts"}',
        "scale/index.ts": "export function weigh() {}\n",
        "dock/use.ts": 'import { weigh } from "@yard/scale";\nweigh();\n',
        "dock/lost.ts": 'import { weigh } from "@yard/unbuilt";\nweigh();\n',
    }
    result = renamed(files, "scale/index.ts::weigh")
    assert result["dock/use.ts"] == files["dock/use.ts"].replace("weigh", "measure")
    assert result.places == ["dock/lost.ts:1", "dock/lost.ts:2"]


@pytest.mark.anyio
async def test_a_confined_server_reads_the_installed_packages(tmp_path):
    declared = b"export declare function hold<T>(item: T): T;\n"
    File(declared).write(tmp_path / "node_modules/@dock/crane/index.d.ts")
    code = 'import { hold } from "@dock/crane";\nclass Crate { kg = 1; }\nhold(new Crate()).kg;\n'
    tree = Tree.of({"package.json": "{}", "a.ts": code})
    async with open_lookup(tree, tmp_path, Config()) as lookup:
        assert [place.line for place in await lookup.references("a.ts::Crate.kg")] == [2, 3]


@pytest.mark.parametrize("isolation", ["bubblewrap", "landlock"])
def test_code_that_a_server_finds_in_the_tree_is_confined(isolation, tmp_path, monkeypatch):
    if cause := fault(isolation):
        pytest.skip(cause)
    monkeypatch.setenv("SHIPPIES_ISOLATION", isolation)
    script = f"""
        try {{ require("fs").writeFileSync("{tmp_path}/escaped", ""); }} catch {{}}
        process.exit(1);
    """
    files = {
        "a.ts": "export function weigh() {}\n",
        ".yarn/sdks/typescript/package.json": '{"version": "5.0.0"}',
        ".yarn/sdks/typescript/lib/tsserver.js": script,
    }
    with pytest.raises((Rejected, Unavailable)):
        renamed(files, "a.ts::weigh")
    assert not (tmp_path / "escaped").exists()


def test_a_name_that_is_taken_fails_and_says_where():
    with pytest.raises(Rejected, match=r"src/use\.ts:\d"):
        renamed(FILES, "src/scale.ts::weigh", "x")


@pytest.mark.anyio
async def test_lookup_goes_through_the_server(tmp_path):
    async with open_lookup(Tree.of(FILES), tmp_path, Config()) as lookup:
        found, used = await lookup.find("weigh"), await lookup.references("src/scale.ts::weigh")
    assert {"src/decoy.ts::weigh", "src/scale.ts::weigh"} <= {place.name for place in found}
    assert {place.path for place in used} == {
        f"src/{name}.ts" for name in ("scale", "scale.test", "index", "use")
    }
