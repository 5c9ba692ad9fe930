"""Follow a page of the manual as its reader would, and compare what it shows with what happens.

A `console` block is commands after `$ `, each with what it prints on stdout. There, `...` stands
for any text, and neither run ids nor times are compared. A block with `title="NAME"` is a file to
write. Other blocks are only for reading.
"""

import doctest
import re
import shlex
import subprocess

BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
VARYING = re.compile(r"\b[0-9a-f]{6}\b|\b\d+\.\d+(?= s\b)")
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
SEPARATOR = r'status=$?; printf "\0"; (exit $status)'


def session(text):
    """Pairs of a command and what the page says that it prints."""
    for info, body in BLOCK.findall(text):
        if info == "console":
            yield from COMMAND.findall(body)
        elif title := re.search(r'title="(.+)"', info):
            yield f"printf %s {shlex.quote(body)} > {title[1]}", ""


def follow(page, folder):
    steps = list(session(page.read_text()))
    script = "".join(f"{command}\n{SEPARATOR}\n" for command, _ in steps)
    done = subprocess.run(["bash", "-c", script], cwd=folder, text=True, capture_output=True)
    assert steps
    for (command, shown), printed in zip(steps, done.stdout.split("\0")[:-1], strict=True):
        texts = (VARYING.sub("N", text) for text in (shown, printed))
        is_same = doctest.OutputChecker().check_output(*texts, LENIENT)
        assert is_same, f"$ {command}\n{printed}\nThe page shows:\n{shown}\nstderr:\n{done.stderr}"
