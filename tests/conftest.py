import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpora():
    """The folder of outside data, which holds `data/` and `reference/`."""
    if not os.environ.get("UNDERTILE_CORPORA"):
        pytest.skip("UNDERTILE_CORPORA does not name the outside data")
    return Path(os.environ["UNDERTILE_CORPORA"]).resolve()
