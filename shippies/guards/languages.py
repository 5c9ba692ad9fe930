"""Which files are code, as against documents, data and settings."""

from shippies.languages import language_of

NOT_RUN = {None, "css", "hcl", "html", "json", "markdown", "nix", "yaml"}
COMPILED = (".pyx", ".so", ".pyd", ".wasm")


def is_code(path: str, data: bytes = b"") -> bool:
    if path.endswith((".pyi", ".d.ts")):
        return False
    return language_of(path, data) not in NOT_RUN or path.endswith(COMPILED)
