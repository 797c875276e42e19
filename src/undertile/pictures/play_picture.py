"""A play model at a glance, and one session's timeline."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from undertile.pictures.model_picture import drawn, state_graph
from undertile.pictures.page import MARGIN, beside, line, stack
from undertile.pictures.palette import FAINT, INK, RULE, series_colour
from undertile.pictures.plots import literal, stack_beliefs
from undertile.play.log import Log, reasons
from undertile.play.model import PlayModel
from undertile.play.report import symbol_names
from undertile.play.timeline import Timeline, timeline_of

_MOST_SYMBOLS = 16
_MOST_MODES = 12
_MOST_COLUMNS = 1000
_MOST_CAPTIONS = 12


def show_play(model: PlayModel, log: Log | None = None, *, session: str | None = None) -> Image.Image:
    """A picture of a model's modes or, with a log, of one session: by default, the longest."""
    return _modes_picture(model) if log is None else _timeline_picture(model, timeline_of(model, log, session))


def _modes_picture(model: PlayModel) -> Image.Image:
    report, count = model.report, len(model.states)
    source = f", from {report.sessions:,} sessions" if report else ""
    parts = [line(f"{count} mode{'s' * (count > 1)}{source}", size=20, bold=True)]
    if report and (scores := report.held_out):
        figures = f"{scores.modes:.3f} with modes, {scores.first_order:.3f} for a first-order chain"
        parts.append(line(f"Held-out log-probability a step: {figures}, {scores.no_states:.3f} without states."))
        parts.append(line(scores.summary, colour=FAINT))
    profiles = stack([line("What each mode does", size=17, bold=True), _profiles(model)])
    graph = stack([line("What follows what", size=17, bold=True), state_graph(model.hmm)])
    return stack([stack(parts, gap=2), beside([profiles, graph], gap=MARGIN)], gap=14, margin=MARGIN)


def _timeline_picture(model: PlayModel, timeline: Timeline) -> Image.Image:
    length = len(timeline.steps)
    if model.rules.counts:
        names = list(model.actions)
        marks = timeline.steps.T[: len(names)] / np.array([[len(edges)] for edges in model.rules.counts.values()])
    else:
        symbols, counts = np.unique(timeline.steps[:, 0], return_counts=True)
        shown = _by_mode(model, symbols[np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]])
        names = [model.actions[symbol] if symbol >= 0 else "(unknown)" for symbol in shown]
        marks = timeline.steps[:, 0] == np.array(shown)[:, None]

    heights = 0.22 * len(names), 2.2
    figure = Figure(figsize=(12, 0.9 + sum(heights)), dpi=100, layout="constrained")
    beliefs, events = figure.subplots(2, sharex=True, height_ratios=heights[::-1])
    stack_beliefs(timeline.beliefs, model.states, beliefs)
    for step, name in timeline.triggers:
        beliefs.axvline(step + 0.5, color=INK, lw=1.2, ymax=1.05, clip_on=False)
        if len(timeline.triggers) <= _MOST_CAPTIONS:
            beliefs.text(step + 0.5, 1.06, literal([name])[0], ha="center", va="bottom", color=INK, size=9)
    for axes in beliefs, events:
        axes.vlines(timeline.pauses, 0, 1, transform=axes.get_xaxis_transform(), color=INK, ls="--", lw=1)

    edges = np.unique(np.linspace(0, length, _MOST_COLUMNS + 1).astype(int))
    density = np.add.reduceat(marks, edges[:-1], axis=1, dtype=float) / np.diff(edges)
    events.pcolormesh(edges, np.arange(len(names) + 1) - 0.5, np.sqrt(density), cmap="Greys", vmin=0, vmax=1.2)
    events.hlines(np.arange(1, len(names)) - 0.5, 0, length, color=RULE, lw=0.8)
    _name_rows(events, names)
    beliefs.set_xlabel("")
    events.set_xlabel(f"tick of {model.rules.tick:g} s" if model.rules.tick else "event")

    key = ["The belief at each step, given only what came before it, over the events."]
    key += [f"Solid lines are triggers: {len(timeline.triggers):,}."] * bool(timeline.triggers)
    key += ["Dashed lines are long pauses."] * bool(timeline.pauses)
    notes = [" ".join(key), *[f"Rows left out of the log: {reasons(timeline.dropped)}."] * bool(timeline.dropped)]
    heading = line(f"Session {timeline.session:.80}", size=20, bold=True)
    return stack([heading, *(line(note, colour=FAINT) for note in notes), drawn(figure)], gap=4, margin=MARGIN)


def _profiles(model: PlayModel) -> Image.Image:
    """Bars for the commonest symbols of the commonest modes."""
    modes, emission = model.modes, np.hstack(model.hmm.emissions)
    states = sorted(np.argsort([-mode.share for mode in modes], kind="stable")[:_MOST_MODES].tolist())
    commonest = np.argsort(-emission.max(axis=0), kind="stable")[:_MOST_SYMBOLS]
    shown = sorted(commonest.tolist()) if model.rules.counts else _by_mode(model, commonest)
    names = symbol_names(model.hmm, model.rules)

    figure = Figure(figsize=(1.8 + 1.7 * len(states), 1.3 + 0.3 * len(shown)), dpi=100, layout="constrained")
    for state, axes in zip(
        states, figure.subplots(1, len(states), sharex=True, sharey=True, squeeze=False)[0], strict=True
    ):
        mode, shares = modes[state], emission[state, shown]
        bars = axes.barh(range(len(shown)), shares, color=series_colour(state))
        axes.bar_label(bars, [f"{share:.0%}" if share >= 0.005 else "" for share in shares], padding=2, size=8)
        title = f"{literal([mode.name[:20]])[0]}\n{mode.share:.0%} of play\nlasts {model.rules.duration(mode.dwell)}"
        axes.set_title(title, loc="left", size=10)
        axes.set(xticks=[], xlim=(0, 1.3 * emission.max()))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        _name_rows(axes, [names[symbol] for symbol in shown])
    return drawn(figure)


def _by_mode(model: PlayModel, symbols: Any) -> list[int]:
    """Symbols that are typical of the same mode stand together."""
    return sorted(symbols.tolist(), key=lambda symbol: (symbol < 0, np.hstack(model.hmm.emissions)[:, symbol].argmax()))


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), literal(name[:28] for name in names), size=9)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
