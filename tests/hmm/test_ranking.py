import numpy as np
import pytest
from scipy import stats

from undertile.hmm.ranking import ranked


def test_with_equal_units_the_uncertainty_is_the_standard_error_of_the_mean_gap():
    worse, better = np.array([-30.0, -22, -41]), np.array([-20.0, -21, -35])
    first, second = ranked({"worse": worse, "better": better}, np.full(3, 10))
    assert first == ("better", -76, pytest.approx(-76 / 30), 0, 0)
    assert second[3:] == pytest.approx((17 / 30, stats.sem((better - worse) / 10)))


def test_one_unit_with_steps_gives_no_uncertainty():
    assert ranked({"only": np.array([0.0, -5])}, np.array([0, 4]))[0].uncertainty is None
