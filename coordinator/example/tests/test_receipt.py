from mail.receipt import attachment_name, is_all_free, subject


def test_the_subject_shows_the_total():
    assert subject([(250, 2)]) == "Your order: 5.00"


def test_an_attachment_is_named_for_its_file():
    assert attachment_name("out/invoice.pdf") == "invoice.pdf"


def test_an_order_of_samples_is_free():
    assert is_all_free([(0, 3)])
