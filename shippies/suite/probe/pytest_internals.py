"""The two places where the plugin reaches past pytest's hooks. Most runs need neither."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path
from typing import Any

from .channel import FOLDER, SETTINGS


def restore_pythonpath(config: Any) -> None:
    """We came in by overriding pytest's `pythonpath` setting, so put the project's own in force."""
    from _pytest.config.findpaths import load_config_dict_from_file

    settings: Any = config.inipath and load_config_dict_from_file(config.inipath)
    setting = (settings or {}).get("pythonpath", "")
    value = getattr(setting, "value", setting)
    folders = shlex.split(value) if isinstance(value, str) else value
    sys.path[:0] = [str(config.inipath.parent / folder) for folder in folders]
    os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(
        SETTINGS["by_option"][0], ""
    )
    os.environ["PYTHONPATH"] = ":".join(filter(None, [FOLDER, os.environ.get("PYTHONPATH")]))


def mark_rewritten_modules(config: Any) -> None:
    """Pytest compiles test modules itself. Marked code is handed to it as if from its cache."""
    from _pytest.assertion import rewrite

    from .lines import is_covered, parse_marked

    read_cache = rewrite._read_pyc

    def read_marked(source: Path, *rest: Any) -> Any:
        if not is_covered(source):
            return read_cache(source, *rest)
        data = source.read_bytes()
        module = parse_marked(data, str(source))
        rewrite.rewrite_asserts(module, data, str(source), config)
        return compile(module, str(source), "exec", dont_inherit=True)

    rewrite._read_pyc = read_marked  # type: ignore[assignment]
