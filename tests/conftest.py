import os
from pathlib import Path

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_auto_num_workers(config):
    """The whole suite runs on several cores. Chosen tests run in this process, which starts sooner."""
    is_whole = any(Path(__file__).resolve().is_relative_to(Path(arg).resolve()) for arg in config.args)
    return None if is_whole and not config.option.keyword else 0


@pytest.fixture(scope="session")
def corpora():
    """The folder of outside data, which holds `data/` and `reference/`."""
    if not os.environ.get("UNDERTILE_CORPORA"):
        pytest.skip("UNDERTILE_CORPORA does not name the outside data")
    return Path(os.environ["UNDERTILE_CORPORA"]).resolve()
