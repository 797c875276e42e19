"""The library guide's examples, and those in docstrings, give what they print."""

import doctest
import importlib
from pathlib import Path

import numpy as np
import pytest


def test_the_guide():
    with np.printoptions():
        result = doctest.testfile(str(Path(__file__).parents[2] / "docs/guides/library.md"), module_relative=False)
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("module", ["model", "learning.fit"])
def test_docstrings(module):
    result = doctest.testmod(importlib.import_module(f"undertile.hmm.{module}"))
    assert result.attempted
    assert not result.failed
