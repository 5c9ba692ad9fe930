import json
import subprocess

FILES = {
    "scale.py": "def weigh(crate):\n    return crate\n",
    "dock/use.py": "from scale import weigh\n\nX = weigh(1)\n",
}


def symbol(folder, *args):
    command = ["shippies-coord", "symbol", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_places_are_shown_from_any_folder_as_text_or_json(make_repo):
    folder = make_repo(FILES) / "dock"

    assert symbol(folder, "find", "WEI").stdout == "scale.py:1: scale.weigh\n"
    assert symbol(folder, "definition", "weigh").stdout == "scale.py:1: def weigh(crate):\n"
    places = json.loads(symbol(folder, "references", "scale.weigh", "--json").stdout)
    assert [(p["path"], p["line"]) for p in places] == [
        ("dock/use.py", 1),
        ("dock/use.py", 3),
        ("scale.py", 1),
    ]


def test_an_unknown_symbol_is_refused(make_repo):
    done = symbol(make_repo(FILES), "definition", "scale.wiegh")

    assert done.returncode == 2
    assert "Did you mean 'weigh'?" in done.stderr
