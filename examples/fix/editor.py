"""A scripted editor, in place of a model: it takes `Container` from `collections.abc`."""

import os
from pathlib import Path

for path in map(Path, os.environ["SHIPPIES_FILES"].splitlines()):
    text = path.read_text().replace("import collections\n", "import collections.abc\n")
    path.write_text(text.replace(" collections.Container)", " collections.abc.Container)"))
