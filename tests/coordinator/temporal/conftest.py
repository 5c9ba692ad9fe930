import shutil

import pytest

from tests.cluster import temporal_server


@pytest.fixture(scope="package")
def address(tmp_path_factory):
    if not shutil.which("temporal"):
        pytest.skip("the `temporal` program is not on PATH; conda-forge's temporalio-cli has it")
    with temporal_server(tmp_path_factory.mktemp("temporal")) as address:
        yield address
