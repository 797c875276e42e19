"""Plots of models and fits. Each draws on the Matplotlib axes that it is given, or on new ones, and returns them."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Arc, Circle, FancyArrowPatch
from matplotlib.ticker import MaxNLocator

from ..errors import UndertileError
from .palette import ink_on, series_colour

if TYPE_CHECKING:
    from ..hmm import HMM, Chain, Fit

_GREY = "#555555"
_MOST_LABELS = 40
_MOST_STATES = 4096
_MOST_POINTS = 4000


def plot_states(model: "Chain", ax: Axes | None = None, *, threshold: float = 0.01) -> Axes:
    """The state graph. Arrows rarer than `threshold` times their state's likeliest way out are left out."""
    transition, ax, count = _transitions(model), _axes(ax), len(model.states)
    angles = np.pi / 2 - 2 * np.pi * np.arange(count) / count + (np.pi / 2 if count == 2 else 0)
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    radius, font = min(0.27, 1.7 / count), 10 if count < 9 else 7
    discs = [Circle(place, radius, color=series_colour(state), zorder=3) for state, place in enumerate(places)]
    for state, (place, disc) in enumerate(zip(places, discs, strict=True)):
        ax.add_patch(disc)
        name = literal([model.states[state]])[0].replace(" ", "\n")
        size = min(font, 300 * radius / max(1, *map(len, name.split("\n"))))
        ax.text(
            place[0], place[1], name, color=ink_on(series_colour(state)), ha="center", va="center", size=size, zorder=4
        )
        if stay := transition[state, state]:
            ax.add_patch(Arc(place * (1 + radius * 1.1), radius, radius, color=_GREY, lw=0.6 + 2 * stay))
            x, y = place * (1.12 + radius * 1.65)
            ax.text(x, y, _share(stay), ha="center", va="center", size=font - 1)

    moves = transition * ~np.eye(count, dtype=bool)
    shown = (moves > 0) & (moves >= threshold * moves.max(axis=1, keepdims=True))
    for source, target in np.argwhere(shown)[np.argsort(-moves[shown], kind="stable")[:200]]:
        begin, end, strength = places[source], places[target], moves[source, target] / moves.max()
        ax.add_patch(
            FancyArrowPatch(
                begin, end, patchA=discs[source], patchB=discs[target], connectionstyle="arc3,rad=0.14",
                arrowstyle="-|>", mutation_scale=13, lw=0.5 + 2.5 * strength, color=series_colour(source),
            )
        )  # fmt: skip
        if shown.sum() <= 14 or (strength > 0.3 and count < 12):
            x, y = begin + 0.4 * (end - begin) + 0.067 * np.array([1, -1]) * (end - begin)[::-1]
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.85}
            ax.text(x, y, _share(moves[source, target]), ha="center", va="center", size=font - 2, bbox=box)
    ax.set(xlim=(-1.75, 1.75), ylim=(-1.75, 1.75), aspect="equal")
    ax.set_axis_off()
    return ax


def plot_transition(model: "Chain", ax: Axes | None = None) -> Axes:
    """The transition table as a heat map."""
    table = _transitions(model)
    return _heat_map(_axes(ax), table, model.states, model.states, "from state", "to state")


def plot_emission(model: "HMM", ax: Axes | None = None, *, channel: int = 0, dimension: int = 0) -> Axes:
    """One channel's table as a heat map or, for measurements, each state's distribution along one dimension."""
    emission = model.emissions[_index("channel", channel, len(model.emissions))]
    if isinstance(emission, np.ndarray):
        return _heat_map(_axes(ax), emission, model.states, model.alphabets[channel], "state", "symbol")
    count, dimension = _count(model), _index("dimension", dimension, emission.width)
    states = np.repeat(np.arange(count, dtype=np.int32), max(_MOST_POINTS // count, 10))
    drawn = np.asarray(emission.sample(states, np.random.default_rng(0))).reshape(count, -1, emission.width)
    are_counts = drawn.dtype.kind in "iu"
    # Each state has points of its own, so that a narrow one is not missed beside a wide one.
    own = drawn[:, :, dimension]
    places = np.linspace(own.min(axis=1), own.max(axis=1), min(200, own.shape[1])).ravel()
    places = np.unique(places.round() if are_counts else places)[:: 1 + count // _MOST_LABELS]
    values = np.full((len(places), emission.width), np.nan)
    values[:, dimension] = places
    if emission.width > 1 and not hasattr(emission, "variances"):
        raise UndertileError(f"a {type(emission).__name__} has no distribution along one dimension to plot")
    with np.errstate(under="ignore"):
        heights = np.exp(emission.log_likelihoods(values))
    return _curves(
        _axes(ax), places, heights, model.states, *(("count", "probability") if are_counts else ("value", "density"))
    )


def plot_durations(model: "Chain", ax: Axes | None = None) -> Axes:
    """How long each state's stays last: by its durations, or else by its chance of staying."""
    _count(model)
    if model.durations is not None:
        table = model.durations.T
        lengths = np.arange(1, len(table) + 1)
    else:
        stays = np.maximum(model.dwell_times(), 1)
        lengths = np.unique(np.linspace(1, 4 * stays[stays < np.inf].max(initial=1), 200).round())
        with np.errstate(under="ignore"):
            table = (1 - 1 / stays) ** (lengths[:, None] - 1) / stays
    return _curves(_axes(ax), lengths, table, model.states, "steps in a stay", "probability")


def plot_beliefs(model: "Chain", sequence: Any, ax: Axes | None = None, *, smooth: bool = False) -> Axes:
    """The belief over time, stacked: given the past or, if `smooth`, given everything."""
    _count(model)
    return stack_beliefs(model.smooth(sequence) if smooth else model.filter(sequence), model.states, _axes(ax))


def stack_beliefs(beliefs: np.ndarray, states: Sequence[object], ax: Axes) -> Axes:
    if not len(beliefs):
        raise UndertileError("an empty sequence has no beliefs to plot")
    edges = np.unique(np.linspace(0, len(beliefs), _MOST_POINTS + 1).astype(int))
    means = np.add.reduceat(beliefs, edges[:-1]) / np.diff(edges)[:, None]
    colours = [series_colour(state) for state in range(len(states))]
    bands = ax.stackplot(edges, np.vstack([means, means[-1]]).T, colors=colours, step="post", linewidth=0)
    ax.set(xlim=(0, len(beliefs)), ylim=(0, 1), xlabel="step", ylabel="belief")
    if len(states) <= _MOST_LABELS:
        ax.legend(bands[::-1], literal(states)[::-1], loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return ax


def plot_convergence(fit: "Fit", ax: Axes | None = None) -> Axes:
    """The climb of every start, with the winner in colour."""
    ax = _axes(ax)
    for history in fit.restarts:
        ax.plot(history, color=_GREY, alpha=0.3, lw=0.8)
    ax.plot(fit.history, color=series_colour(0), lw=2)
    early = [history[min(2, len(history) - 1)] for history in (*fit.restarts, fit.history)]
    if (gain := fit.history[-1] - min(early)) > 0:  # The first steps' huge gains would flatten all that follows.
        ax.set_ylim(min(early) - 0.05 * gain, fit.history[-1] + 0.05 * gain)
    ax.set(xlabel="step", ylabel="log-likelihood + log-prior")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def plot_choice(fit: "Fit", ax: Axes | None = None) -> Axes:
    """The training and held-out scores of each number of states, and the one that was chosen."""
    if not fit.candidates:
        raise UndertileError("only the result of `fit` has numbers of states to compare")
    ax, counts = _axes(ax), [row.states for row in fit.candidates]
    held_out = [np.nan if row.held_out is None else row.held_out for row in fit.candidates]
    ax.plot(counts, [row.training for row in fit.candidates], "o-", color=series_colour(0), label="training")
    ax.plot(counts, held_out, "s-", color=series_colour(1), label="held out")
    ax.axvline(len(fit.model.states), color=_GREY, ls=":", label="chosen")
    ax.set(xlabel="states", ylabel="log-likelihood a step")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    return ax


def _count(model: "Chain") -> int:
    if len(model.states) > _MOST_STATES:
        raise UndertileError(f"a plot shows {_MOST_STATES:,} states at most, not {len(model.states):,}")
    return len(model.states)


def _transitions(model: "Chain") -> np.ndarray:
    _count(model)
    return np.asarray(model.transition.toarray() if hasattr(model.transition, "toarray") else model.transition)


def _index(name: str, index: int, count: int) -> int:
    if not isinstance(index, int | np.integer) or not -count <= index < count:
        raise UndertileError(f"{name} must be from 0 to {count - 1}, not {index!r}")
    return index


def _curves(ax: Axes, places: np.ndarray, heights: np.ndarray, states: Sequence[object], *titles: str) -> Axes:
    """A curve for each column of `heights`."""
    lines = [ax.plot(places, own, color=series_colour(state))[0] for state, own in enumerate(heights.T)]
    ax.set(xlabel=titles[0], ylabel=titles[1], ylim=(0, None))
    if len(states) <= _MOST_LABELS:
        ax.legend(lines, literal(states), frameon=False)
    return ax


def _heat_map(ax: Axes, table: np.ndarray, rows: Iterable[object], columns: Iterable[object], *titles: str) -> Axes:
    image = ax.imshow(table, cmap="Blues", vmin=0, aspect="auto", interpolation="nearest")
    ax.set(ylabel=titles[0], xlabel=titles[1])
    if table.shape[0] <= _MOST_LABELS:
        ax.set_yticks(range(table.shape[0]), literal(rows))
    if table.shape[1] <= _MOST_LABELS:
        ax.set_xticks(range(table.shape[1]), literal(columns), rotation=45, ha="right", rotation_mode="anchor")
    if max(table.shape) > 12:
        ax.figure.colorbar(image, ax=ax)
    else:
        for (row, column), value in np.ndenumerate(table):
            ink = "white" if value > 0.6 * table.max() else "black"
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=ink, size=8)
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def literal(names: Iterable[object]) -> list[str]:
    """Matplotlib would read dollar signs as mathematics."""
    return [str(name).replace("$", r"\$") for name in names]


def _share(probability: float) -> str:
    return f"{probability:.3f}" if probability > 0.99 else f"{probability:.2g}"
