def calc_total(lines):
    """The price in cents of (unit price, quantity) pairs."""
    return sum(price * quantity for price, quantity in lines)
