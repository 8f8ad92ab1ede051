"""Figures of one quantity against another."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from course_utils.inputs.numbers import as_numbers
from course_utils.objectives import Objective
from course_utils.plots.charts import CHARTS, Chart, Curve, Scale, curves_of, loss_scale
from course_utils.plots.palette import COLOURS, Badge, badges
from course_utils.plots.style import (
    DASHES,
    INK,
    Picture,
    as_label,
    by_label,
    legend,
    log_scale,
    look,
    run_badges,
    steps_look,
    styled,
)
from course_utils.runs.run import Run

Marks = Mapping[str, float] | None


def draw_chart(axes: Axes, runs: dict[str, Run], scale: Scale, ylabel: str, chart: Chart) -> None:
    is_log, low, high = scale
    axes.set(xlabel="step", ylabel=ylabel, ylim=(low, high))
    if is_log:
        log_scale(axes, "y")
    limits = (1e-3 * low, 1e3 * high) if is_log else (11 * low - 10 * high, 11 * high - 10 * low)
    for (name, run), badge in zip(runs.items(), run_badges(runs), strict=True):
        title = f"{name}:\n{run.status}" if run.diverged else name
        curves = curves_of(chart, run)
        for curve in curves:
            style = steps_look(badge, len(run.steps), most_marked=50)
            if len(curves) > 1:
                style |= _look_within_run(curve, badge)
            label = f"{title}, {curve.label}" if curve.label else title
            label = curve.label if curve.label and len(runs) == 1 and not run.diverged else label
            axes.plot(run.steps, np.clip(curve.values, *limits), label=as_label(label), **style)
    axes.locator_params("x", integer=True, nbins=6)
    axes.grid(alpha=0.25)


def _look_within_run(curve: Curve, badge: Badge) -> dict[str, Any]:
    dashed = {"linestyle": DASHES[(curve.dash + badge.repeat) % len(DASHES)]}
    return dashed | (
        {"alpha": 0.7, "linewidth": 1.3, "marker": "", "zorder": 1.9} if curve.faint else {}
    )


def draw_step_marks(axes: Axes, marks: Marks) -> None:
    """A labelled upright line at each step."""
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
    for i, (label, step) in enumerate((marks or {}).items()):
        axes.axvline(step, color=INK, linewidth=1.2, linestyle=":")
        place: Any = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
        axes.annotate(label, (step, 1), (4, -15 - 17 * i), bbox=backing, **place)


def draw_marks(axes: Axes, marks: Marks) -> None:
    """A horizontal line for each level, named at the right, where it hides no curve."""
    low, high = sorted(axes.get_ylim())
    is_fixed = not axes.get_autoscaley_on()
    levels = {k: v for k, v in (marks or {}).items() if not is_fixed or low <= v <= high}
    for label, level in levels.items():
        axes.axhline(level, color=INK, linewidth=1.2, linestyle=":")
        # Close labels must not collide.
        side = (
            "center" if len(levels) == 1 else "top" if level == min(levels.values()) else "bottom"
        )
        place: Any = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        axes.annotate(textwrap.fill(label, 16), (1, level), (5, 0), va=side, **place)


@styled
def loss(runs: Any, marks: Marks = None) -> Picture:
    """The loss at each step. `marks` adds labelled horizontal lines."""
    labelled = by_label(runs)
    figure = Picture(f"the loss at each step, for {', '.join(labelled)}")
    axes = figure.subplots()
    scale = loss_scale(list(labelled.values()), [mark for mark in (marks or {}).values() if mark])
    draw_chart(axes, labelled, scale, *CHARTS["loss"])
    draw_marks(axes, marks)
    legend(axes)
    return figure


@styled
def lines(
    series: Mapping[str, Any],
    x: Any = None,
    *,
    xlabel: str = "step",
    ylabel: str,
    log: str = "",
    marks: Marks = None,
    rules: Sequence[str] | None = None,
) -> Picture:
    """Labelled curves over x, which counts from 1 unless given. `log` is "x", "y" or "xy".

    A curve has the colour of the rule that its label names, or that `rules` names for it.
    """
    worn = badges(map(str, series), rules)
    figure = Picture(f"{ylabel} against {xlabel}, for {', '.join(map(str, series))}")
    axes = figure.subplots()
    for i, (name, values) in enumerate(series.items()):
        ys = as_numbers(str(name), values)
        style = look(i, len(ys), worn[i])
        if "x" in log and x is None:
            style["markevery"] = np.unique(np.geomspace(1, len(ys), 12).astype(int) - 1).tolist()
        axes.plot(np.arange(1, len(ys) + 1) if x is None else x, ys, label=as_label(name), **style)
    draw_marks(axes, marks)
    for which in log:
        log_scale(axes, which)
    if x is None and "x" not in log:
        axes.locator_params("x", integer=True, steps=[1, 2, 5, 10])
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.grid(alpha=0.25)
    legend(axes)
    return figure


def rates(run: Run, marks: Marks = None) -> Picture:
    """Each coordinate's effective learning rate: its step over its gradient."""
    if not isinstance(run, Run):
        raise TypeError(f"plots.rates draws one run, but it was given {run!r:.60}.")
    measured = run.effective_rates
    log = "y" if np.any(measured > 0) and not np.any(measured < 0) else ""
    ylabel, chart = CHARTS["rate"]
    series = {curve.label or run.name: curve.values[1:] for curve in curves_of(chart, run)}
    return lines(series, ylabel=ylabel, log=log, marks=marks, rules=[run.name] * len(series))


@styled
def bars(values: Any, *, xlabel: str, ylabel: str) -> Picture:
    """A bar for each value, counted from 0."""
    figure = Picture(f"bars of {ylabel} against {xlabel}")
    axes = figure.subplots()
    axes.bar(np.arange(len(values)), values, color=COLOURS[0])
    axes.set(xlabel=xlabel, ylabel=ylabel)
    return figure


@styled
def slope(
    f: Callable[[float], float],
    between: tuple[float, float],
    *,
    tangent_at: float | None = None,
    visits: Mapping[str, Any] | None = None,
) -> Picture:
    """A function of one number, with a tangent line, or a panel for each list of visited points."""
    panels = dict(visits or {"": []})
    figure = Picture("a function of one variable", (min(11, 3 + 4 * len(panels)), 4))
    curve, xs = Objective(f), np.linspace(*between, 200)
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, points) in zip(all_axes, panels.items(), strict=True):
        colour = badges([f"{title} descent"])[0].colour  # unless the title names another rule
        axes.plot(xs, curve.loss(xs[:, None]), color=INK, label="f")
        axes.set(xlabel="x", title=title, xlim=between, ylim=axes.get_ylim())
        if tangent_at is not None:
            height, (steepness,) = curve.loss(tangent_at), curve.gradient(tangent_at)
            tangent = height + steepness * (xs - tangent_at)
            axes.plot(xs, tangent, "--", color=COLOURS[1], label=f"tangent at x = {tangent_at:g}")
            axes.plot(tangent_at, height, "o", color=COLOURS[1], markersize=10)
            legend(axes)
        stops = [(x, curve.loss(x)) for x in np.ravel(points)]
        for t, stop in enumerate(stops):
            axes.plot(*stop, "o", color=colour, markersize=8)
            arrow = {"arrowstyle": "-|>", "color": colour, "linewidth": 2}
            if t:
                axes.annotate("", stop, stops[t - 1], arrowprops=arrow)
            else:
                axes.annotate("start", stop, (8, -14), textcoords="offset points")
    all_axes[0].set_ylabel("f(x)")
    return figure
