"""A workload for each module. It prints a digest of the results, which must not change."""

import hashlib
import os
import random

import qrcode
from qrcode import LUT, base, util

chance = random.Random(1)


def correct_errors():
    generator = base.Polynomial(LUT.rsPoly_LUT[30], 0)
    blocks = ([1, *chance.randbytes(120)] for _ in range(250))
    return [(base.Polynomial(block, 30) % generator).num for block in blocks]


def score_masks():
    modules = [[chance.random() < 0.5 for _ in range(101)] for _ in range(101)]
    return [util.lost_point(modules[turn:] + modules[:turn]) for turn in range(60)]


def encode():
    code = qrcode.QRCode()
    code.add_data("https://example.org/ticket?" * 9)
    return code.get_matrix()


WORK = {"qrcode/base.py": correct_errors, "qrcode/util.py": score_masks, "qrcode/main.py": encode}
results = [WORK[name]() for name in os.environ["SHIPPIES_FILES"].splitlines()]
print(hashlib.sha256(repr(results).encode()).hexdigest())
