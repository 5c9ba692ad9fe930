from cart.basket import amount_due


def test_an_empty_basket_costs_nothing():
    assert amount_due([]) == 0


def test_shipping_is_added():
    assert amount_due([(250, 2)]) == 990
