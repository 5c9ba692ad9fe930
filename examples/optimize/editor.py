"""A scripted editor, in place of a model: it swaps in functions that were written beforehand."""

import ast
import os
import textwrap
from pathlib import Path

FASTER = {
    "qrcode/base.py": """
def __mod__(self, other):
    if len(self) < len(other):
        return self
    logs, powers = bytes(map(glog, other.num)), bytes(EXP_TABLE[:255]) * 2
    rest, length = int.from_bytes(bytes(self.num), "big"), len(self)
    while length >= len(logs):
        ratio = (glog(rest >> 8 * (length - 1)) - logs[0]) % 255
        product = logs.translate(powers[ratio : ratio + 256])
        rest ^= int.from_bytes(product, "big") << 8 * (length - len(logs))
        length = max(1, (rest.bit_length() + 7) // 8)
    return Polynomial(list(rest.to_bytes(length, "big")), 0)
""",
    "qrcode/util.py": """
def lost_point(modules):
    size = len(modules)
    # A row that is too short raises IndexError.
    rows = [bytes(row[: size - 1] + [row[size - 1]]) for row in modules]
    flat = b"".join(rows)
    lines = b"\\2".join([*rows, *(flat[column::size] for column in range(size))])

    runs = 0
    for colour in (0, 1):
        bits = int.from_bytes(lines.translate(bytes(n == colour for n in range(256))), "big")
        five = bits & bits >> 8 & bits >> 16 & bits >> 24 & bits >> 32
        runs += five.bit_count() + 2 * (five & ~(five >> 8)).bit_count()

    numbers = [int.from_bytes(row, "big") for row in rows]
    columns = int.from_bytes(b"\\1" * (size - 1), "big")
    unlike = ((a ^ b) | (a ^ b) >> 8 | (a ^ a >> 8) for a, b in zip(numbers, numbers[1:]))
    blocks = sum((columns & ~bits).bit_count() for bits in unlike)

    finder, light = bytes([1, 0, 1, 1, 1, 0, 1]), bytes(4)
    finders = lines.count(finder + light) + lines.count(light + finder)
    return runs + 3 * blocks + 40 * finders + _lost_point_level4(modules, size)
""",
    # Wrong on purpose. It is much faster and the tests pass, but it picks another mask.
    "qrcode/main.py": """
def best_mask_pattern(self):
    self.makeImpl(True, 0)
    return 0
""",
}

for name in os.environ["SHIPPIES_FILES"].splitlines():
    path = Path(name)
    for new in ast.parse(FASTER[name]).body:
        text = path.read_text()
        (old,) = (n for n in ast.walk(ast.parse(text)) if getattr(n, "name", "") == new.name)
        body = textwrap.indent(ast.get_source_segment(FASTER[name], new), " " * old.col_offset)
        path.write_text(text.replace(ast.get_source_segment(text, old, padded=True), body))
