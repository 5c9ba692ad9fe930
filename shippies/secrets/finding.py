"""Which values of variables and of settings files are secret."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from shippies.git import Git
from shippies.source import text_of

MAX_FILE, MAX_FILES = 256 * 1024, 500
SECRET_NAME = re.compile(
    r"secret|passw(or)?d|passphrase|credential|apikey|token$|"
    r"(^|[^a-z])(token|key|pass|pwd|auth|authorization|salt|dsn|pat|cookie|webhook)($|[^a-z])"
)
PLAIN_NAME = re.compile(
    r"^(pwd|key)$|public|(primary|foreign|sort|cache|partition)_key|"
    r"[^a-z](path|file|dir|sock|name|type|method|mode|backend|header|host|user|"
    r"username|class|model|algorithm|provider|prefix|helper|length|ttl|enabled)$"
)
"""These say where a secret is, or what kind it is."""
SECRET_VALUE = re.compile(
    r"\b(?:sk-[\w-]{20,}|[sr]k_live_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|"
    r"xox[abprs]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35}|hf_\w{30,}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]+)"
)
URL_PASSWORD = re.compile(r"://[^\s:/@]*:([^\s/]+)@")
PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)-----END", re.DOTALL)
ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]+)["'\]]*[ \t]*[=:][ \t]*"""
    r"""(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(?=([^\s"'{\[][^\r\n]{0,4096})))"""
)
PARAMETER = re.compile(r"[?&;]([\w-]+)=([^\s&;\"']+)")
NETRC_PASSWORD = re.compile(r"\bpassword[ \t]+(\S+)")
SETTINGS_FILE = re.compile(
    r"[./]env($|[./]|rc$)|secret|cred(s|ential)|passw|token|settings|/id_|"
    r"\.(npmrc|pypirc|netrc)$|"
    r"\.(ini|cfg|conf|toml|ya?ml|json|properties|tfvars|pem|key|vars)$|config\.|local\."
)
ENV_FILE = re.compile(r"\.env($|\.|rc$)")
RANDOM = re.compile(r"(?=.*\d[A-Za-z]+\d[A-Za-z]+\d)[\w+=-]{16,}")
"""Digits and letters that take turns, as in a key and in no name."""
BARE_SECRET_FILE = re.compile(r"secret|passw|token|key")
NOT_THE_USERS = {"node_modules", "__pycache__", "site-packages", ".git"}
MAX_VISITS = 200
"""How many folders of one ignored folder are searched, nearest first."""


def in_checkout(root: Path) -> dict[str, set[str]]:
    """By file, for the settings files that are outside git."""
    found: dict[str, set[str]] = {}
    for name in _settings_files(root):
        with suppress(OSError):
            if (file := root / name).is_file() and file.stat().st_size <= MAX_FILE:
                found[name] = set(in_file(name, text_of(file.read_bytes())))
    return found


def is_distinctive(value: str) -> bool:
    """Masking `postgres`, `true` or `8080` would mangle ordinary text, and hide nothing."""
    if len(value) < 6 or value.startswith(("${", "{{", "~/", "./", "<")) or value.isspace():
        return False
    if value.startswith("/") and os.path.exists(value):
        return False
    if value.isdigit():
        return len(value) >= 8
    is_word = value.isalpha() and (value.islower() or value.isupper() or value.istitle())
    return not is_word or len(value) >= 12


def in_variables(variables: Mapping[str, str]) -> Iterator[str]:
    for name, value in variables.items():
        yield from _named(name, value)
        yield from _evident(value)


def in_file(name: str, text: str) -> Iterator[str]:
    yield from _evident(text)
    for key, double, single, bare in ASSIGNMENT.findall(text):
        # In source code, a value without quotes is an expression.
        plain = "" if name.endswith((".py", ".js", ".ts", ".rb")) else bare.partition(" #")[0]
        value = double or single or plain
        # Outside .env files, words with spaces between them are a label or a translation.
        if "env" in name or not re.fullmatch(r"[^\W\d]+( [^\W\d]+)+\W?", value):
            yield from _named(key, value)
        if ENV_FILE.search(name) and RANDOM.fullmatch(value.strip()):
            yield value.strip()
    if name.endswith(".netrc"):
        yield from filter(is_distinctive, NETRC_PASSWORD.findall(text))
    if BARE_SECRET_FILE.search(name) and len(text.split()) == 1 and is_distinctive(text.strip()):
        yield text.strip()


def _named(name: str, value: str) -> Iterator[str]:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    if SECRET_NAME.search(words) and not PLAIN_NAME.search(words):
        bare = value.strip()
        yield from filter(is_distinctive, (bare, re.sub(r"^(Bearer|Basic|Token) ", "", bare)))


def _evident(text: str) -> Iterator[str]:
    """Secrets that their own shape gives away."""
    yield from SECRET_VALUE.findall(text)
    for password in URL_PASSWORD.findall(text):
        yield from filter(is_distinctive, (password, unquote(password)))
    for name, value in PARAMETER.findall(text):
        yield from _named(name, value)
    for body in PRIVATE_KEY.findall(text):
        yield from re.findall(r"[A-Za-z0-9+/=]{20,}", body.replace("\\n", "\n"))


def _settings_files(root: Path) -> list[str]:
    """Those nearest the root first."""
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    found = set[str]()
    for name in Git(root).fields("ls-files", "-z", *options):
        files = _files_near(root / name) if name.endswith("/") else [root / name]
        found.update(str(file.relative_to(root)) for file in files)
    # A `.env` that nobody has told git to ignore yet holds the same keys.
    untracked = Git(root).fields("ls-files", "-z", "--others", "--exclude-standard")
    found.update(filter(ENV_FILE.search, untracked))
    names = [name for name in found if SETTINGS_FILE.search(f"/{name.lower()}")]
    return sorted(names, key=lambda name: (".env" not in name, name.count("/"), name))[:MAX_FILES]


def _files_near(top: Path) -> Iterator[Path]:
    folders = [top]
    for folder in folders:
        if folder.name in NOT_THE_USERS or os.path.exists(folder / "pyvenv.cfg"):
            continue
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield Path(entry.path)
                elif len(folders) < MAX_VISITS:
                    folders.append(Path(entry.path))
