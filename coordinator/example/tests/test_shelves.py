from stock.shelves import is_bare, supplier, value


def test_a_shelf_is_worth_what_is_on_it():
    assert value({"tea": (300, 4)}) == 1200


def test_a_shelf_with_nothing_is_bare():
    assert is_bare({})


def test_a_delivery_names_its_supplier():
    assert supplier("inbox/leaf-and-co.csv") == "leaf-and-co"
