import pytest

from tests.study.sweeps import labelled_images


@pytest.fixture(scope="package")
def records(tmp_path_factory):
    return labelled_images(tmp_path_factory.mktemp("images"))
