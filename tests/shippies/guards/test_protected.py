import pytest

from shippies.guards import protected
from shippies.tree import Tree

TREE = Tree.of(
    dict.fromkeys(
        [
            "django/test/client.py",
            "django/test/testcases.py",
            "numpy/testing/utils.py",
            "numpy/testing/tests/test_utils.py",
            "billing/test/test_tax.py",
            "billing/test/rates.json",
            "unit_tests/api/test_api.py",
            "unit_tests/api/factories.py",
        ],
        "",
    )
    | {"pytest.ini": "[pytest]\npython_files = check_*.py *.py\n"}
)


@pytest.mark.parametrize(
    "path",
    [
        "tests/data/rate.txt",
        "app/tests.py",
        "pkg/conftest.py",
        "tox.ini",
        "web/cart.spec.ts",
        "web/__snapshots__/cart.snap",
        "go/cart_test.go",
        "api/src/test/resources/in.xml",
        "fixtures/expected.json",
        "billing/test/rates.json",
        "unit_tests/api/factories.py",
        "yard/check_fee.py",
    ],
)
def test_tests_their_data_and_the_runners_files_are_protected(path):
    assert protected.is_protected(path, TREE)


@pytest.mark.parametrize(
    "path",
    [
        "django/test/client.py",
        "django/test/testcases.py",
        "django/core/commands/test.py",
        "numpy/testing/utils.py",
        "shop/latest.py",
        "contests/views.py",
        "shop/fixtures/load.py",
        "pyproject.toml",
    ],
)
def test_a_product_that_merely_speaks_of_tests_is_not_protected(path):
    assert not protected.is_protected(path, TREE)


def test_new_tests_go_where_the_project_keeps_its_own():
    assert protected.test_homes(TREE) == ["billing/test", "numpy/testing/tests", "unit_tests"]
    assert protected.test_homes(Tree.of({"m.py": ""})) == ["tests"]
