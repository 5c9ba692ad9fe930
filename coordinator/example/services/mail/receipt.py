import os

import pricing


def subject(lines):
    return f"Your order: {pricing.calc_total(lines) / 100:.2f}"


def attachment_name(path):
    return os.path.basename(path)


def is_all_free(lines):
    paid = filter(lambda line: line[0] > 0, lines)
    return len(list(paid)) == 0
