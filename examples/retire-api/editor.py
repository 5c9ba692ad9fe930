"""A scripted editor, in place of a model: it turns `a.shape = s` into `a = a.reshape(s)`."""

import os
import re
from pathlib import Path

for path in map(Path, os.environ["SHIPPIES_FILES"].splitlines()):
    path.write_text(re.sub(r"(\w+)\.shape = (.+)", r"\1 = \1.reshape(\2)", path.read_text()))
