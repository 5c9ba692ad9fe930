"""A scripted editor, in place of a model: it turns `a.shape = s` into `a = a.reshape(s)`."""

import os
import re
from pathlib import Path

# As bytes, since this project's lines end in CRLF.
for path in map(Path, os.environ["SHIPPIES_FILES"].splitlines()):
    new = re.sub(rb"(\w+)\.shape = ([^\r\n]+)", rb"\1 = \1.reshape(\2)", path.read_bytes())
    path.write_bytes(new)
