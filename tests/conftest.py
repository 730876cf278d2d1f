import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's render cache, and never reach W&B."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RGBZ_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("WANDB_MODE", "offline")
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets that RGBZ_TEST_DATA names."""
    if not os.environ.get("RGBZ_TEST_DATA"):
        pytest.skip("RGBZ_TEST_DATA is not set")
    return Path(os.environ["RGBZ_TEST_DATA"]).resolve()
