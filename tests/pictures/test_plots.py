import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

import undertile as ut

NAMES = ["$x^{$", "_hidden"]  # Matplotlib would parse the first, and leave the second out of a legend.
MODEL = ut.HMM([1, 0], [[0.9, 0.1], [0, 1]], [[0.8, 0.2], [0.1, 0.9]], NAMES, ["$\\nope$", "b"])


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="png")


def test_the_graph_has_an_arrow_for_each_way_out(ax):
    ut.plot_states(MODEL, ax)
    assert sum(isinstance(patch, FancyArrowPatch) for patch in ax.patches) == 1


@pytest.mark.parametrize(
    ("plot", "table"), [(ut.plot_transition, MODEL.transition), (ut.plot_emission, MODEL.emission)]
)
def test_tables(ax, plot, table):
    assert np.array_equal(plot(MODEL, ax).images[0].get_array(), table)


def test_beliefs_of_a_long_sequence(ax):
    ut.plot_beliefs(MODEL, MODEL.sample(50_000, seed=0).symbols, ax)
    assert len(ax.get_legend().texts) == 2
    assert ax.get_xlim() == (0, 50_000)


def test_plots_of_a_fit(ax):
    fit = ut.fit([MODEL.sample(30, seed=seed).symbols for seed in range(20)], range(1, 3), restarts=3)
    assert len(ut.plot_convergence(fit, ax).lines) == len(fit.restarts) + 1
    ax.clear()
    assert list(ut.plot_choice(fit, ax).lines[1].get_ydata()) == [row.held_out for row in fit.candidates]
