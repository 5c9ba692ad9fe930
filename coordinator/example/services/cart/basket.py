from pricing import calc_total

SHIPPING = 490


def amount_due(lines):
    if len(list(lines)) == 0:
        return 0
    return calc_total(lines) + SHIPPING
