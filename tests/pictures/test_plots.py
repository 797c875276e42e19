import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from scipy import stats
from scipy.sparse import csr_array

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


def curves(plot, model, **options):
    return [line.get_data() for line in plot(model, Figure().subplots(), **options).lines]


def test_measurements_are_drawn_as_each_states_distribution():
    channels = [ut.Poisson([2, 9]), ut.Gaussian([[0, 5], [1, -3]], [[[1, 0.5], [0.5, 4]], np.eye(2) / 1e4])]
    model = ut.HMM([0.5, 0.5], csr_array(np.eye(2)), channels)
    for (x, y), rate in zip(curves(ut.plot_emission, model), [2, 9], strict=True):
        assert y == pytest.approx(stats.poisson.pmf(x, rate))
    for (x, y), mean, spread in zip(
        curves(ut.plot_emission, model, channel=1, dimension=1), [5, -3], [2, 0.01], strict=True
    ):
        assert y == pytest.approx(stats.norm.pdf(x, mean, spread))
        assert y.max() == pytest.approx(stats.norm.pdf(0, 0, spread), rel=0.01)
    assert ut.plot_transition(model, Figure().subplots()).images[0].get_array().tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ut.UndertileError, match="channel must be from 0 to 1"):
        ut.plot_emission(model, channel=2)


def test_stays_are_drawn_with_and_without_durations():
    lasting = ut.Chain([1, 0], [[0, 1], [1, 0]], durations=[[0, 1], [0.3, 0.7]])
    assert [y.tolist() for _, y in curves(ut.plot_durations, lasting)] == lasting.durations.tolist()
    (x, y), (_, never) = curves(ut.plot_durations, ut.Chain([1, 0], [[0.9, 0.1], [0, 1]]))
    assert y == pytest.approx(stats.geom.pmf(x, 0.1))
    assert not never.any()
