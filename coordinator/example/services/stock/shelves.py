import os

from pricing.totals import calc_total


def value(shelf):
    return calc_total(shelf.values())


def is_bare(shelf):
    return len(list(shelf)) == 0


def supplier(delivery_file):
    return os.path.basename(delivery_file).removesuffix(".csv")
