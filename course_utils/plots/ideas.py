"""Figures that each show one idea of the lessons."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Arc
from numpy.typing import ArrayLike

from course_utils.inputs.numbers import as_numbers, as_vector
from course_utils.objectives import as_objective, turn
from course_utils.plots.landscapes import draw_arrows, draw_contours
from course_utils.plots.palette import COLOURS, badges
from course_utils.plots.style import INK, Picture, as_label, legend, styled
from course_utils.plots.terrain import Terrain, view_of

_PURPLE, _RED, _GREY = COLOURS[5:]  # These belong to no rule.


def _draw_map(axes: Axes, objective: object, at: ArrayLike, bounds: object) -> Terrain:
    landscape = as_objective(objective)
    terrain = Terrain(landscape, view_of(landscape, [], bounds))
    draw_contours(axes, terrain, {}, even=True)
    axes.plot(*as_vector("at", at), "o", color=INK, mfc="white", ms=10, mew=2, zorder=5)
    return terrain


def _draw_arrows(axes: Axes, at: ArrayLike, moves: ArrayLike, colour: str, label: str = "") -> None:
    arrows = as_numbers("An arrow", moves).reshape(-1, 2)
    tails = np.tile(as_vector("at", at), (len(arrows), 1))
    weight = {"width": 0.008} if len(arrows) == 1 else {"width": 0.004, "alpha": 0.55}
    draw_arrows(axes, tails, arrows, color=colour, label=as_label(label), zorder=4, **weight)


@styled
def slices(objective: object, at: ArrayLike, bounds: object = None) -> Picture:
    """The slices along x and along y through one point, each with its tangent."""
    figure = Picture("two slices through a landscape, and their slopes", (11, 3.9))
    ground, *panels = figure.subplots(1, 3)
    terrain, point = _draw_map(ground, objective, at, bounds), as_vector("at", at)
    height, gradient = terrain.objective.loss(point), terrain.objective.gradient(point)
    panels[1].sharey(panels[0])
    for i, (axes, colour) in enumerate(zip(panels, (_PURPLE, _RED), strict=True)):
        along = np.linspace(*terrain.bounds[i], 100)
        line = np.where(np.arange(2) == i, along[:, None], point)
        ground.plot(*line.T, color=colour, linewidth=3)
        axes.plot(along, [terrain.objective.loss(stop) for stop in line], color=colour, linewidth=3)
        near = along[abs(along - point[i]) < np.ptp(along) / 4]
        tangent = height + gradient[i] * (near - point[i])
        axes.plot(near, tangent, "--", color=INK, label=f"slope {gradient[i]:.3g}")
        axes.plot(point[i], height, "o", color=INK, mfc="white", ms=10, mew=2)
        held = f"{terrain.labels[1 - i]} held at {point[1 - i]:g}"
        axes.set(xlabel=terrain.labels[i], ylabel="height f", title=held)
        legend(axes, loc="upper center")
    return figure


@styled
def angles(a: float, b: float) -> Picture:
    """A direction u at `a` degrees, a gradient g at `b`, and the shadow of g on the line of u."""
    figure = Picture("a direction, a gradient and their dot product", (7.5, 4.4))
    axes = figure.subplots()
    u, g = turn((1, 0), a), turn((2.2, 0), b)
    foot = (g @ u) * u
    axes.plot(*np.transpose([(0, 0), (2.4, 0)]), color=_GREY, linewidth=1)
    axes.plot(*np.transpose([(0, 0), foot]), color=_RED, linewidth=11, alpha=0.25)
    axes.plot(*np.transpose([g, foot]), ":", color=_GREY)
    axes.text(foot[0] + 0.1, foot[1] - 0.07, "the shadow of g:\nits length is g · u")
    for arrow, angle, name, symbol, colour, radius in (
        (u, a, "u", "a", _PURPLE, 0.75),
        (g, b, "g", "b", _RED, 0.35),
    ):
        _draw_arrows(axes, (0, 0), arrow, colour)
        axes.text(arrow[0] - 0.13, arrow[1] + 0.08, name, color=colour, size=20)
        axes.add_patch(Arc((0, 0), 2 * radius, 2 * radius, theta2=angle, color=colour, linewidth=2))
        x, y = turn((radius + 0.1, 0), angle - 12)
        axes.text(x, y, symbol, color=colour, size=18, ha="center", va="center")
    axes.set_aspect("equal")
    axes.set_axis_off()
    return figure


@styled
def arrows(
    objective: object, at: ArrayLike, arrows: Mapping[str, ArrayLike], bounds: object = None
) -> Picture:
    """Labelled arrows from one point of a map. Each label has one arrow, or a list of them."""
    figure = Picture(f"arrows on a map: {', '.join(arrows)}", (10, 4.2))
    axes = figure.subplots()
    _draw_map(axes, objective, at, bounds)
    for (name, moves), badge in zip(arrows.items(), badges(arrows), strict=True):
        _draw_arrows(axes, at, moves, badge.colour, name)
    legend(axes, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


@styled
def accuracies(
    shares: Mapping[str, ArrayLike], rates: Mapping[str, float], chance: float
) -> Picture:
    """A dot for each seed's accuracy, in a row for each method, beside what guessing would get."""
    figure = Picture(f"the accuracy of {', '.join(shares)}, for each seed", (9, 3.4))
    axes, labels = figure.subplots(), []
    for row, ((name, values), badge) in enumerate(zip(shares.items(), badges(shares), strict=True)):
        percents = 100 * as_numbers(name, values)
        rows = row + np.linspace(-0.15, 0.15, len(percents))  # so that equal dots all show
        marker = (badge.shape[0], 0, badge.shape[1])
        axes.plot(percents, rows, color=badge.colour, marker=marker, ms=11, ls="", alpha=0.75)
        labels.append(f"{name}\nα = {rates[name]:g}: {percents.mean():.0f}%")
    axes.axvline(100 * chance, color=INK, linewidth=1.2, linestyle=":")
    axes.text(100 * chance, -0.55, "guessing", ha="center", va="bottom")
    axes.set(xlim=(0, 100), ylim=(len(shares) - 0.5, -0.5), xlabel="test accuracy, in %")
    axes.set_yticks(range(len(shares)), labels)
    axes.grid(axis="x", alpha=0.25)
    return figure
