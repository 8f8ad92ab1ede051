"""Figures of a landscape, and of paths across it."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.ticker import MaxNLocator

from course_utils.inputs.numbers import Array
from course_utils.objectives import as_objective, losses_at
from course_utils.plots.charts import CHARTS, loss_scale, scale_for
from course_utils.plots.curves import draw_chart
from course_utils.plots.palette import COLOURS, GROUND, Badge
from course_utils.plots.style import (
    INK,
    Picture,
    as_label,
    by_label,
    legend,
    run_badges,
    steps_look,
    styled,
)
from course_utils.plots.terrain import MOST_MARKED, Terrain, View, holds, view_of
from course_utils.runs.run import Run

_CONTOUR = "#8494a4"
_DEPTHS = LinearSegmentedColormap.from_list("depths", ["#b4cbe2", "#fafcfe"])


def draw_contours(axes: Axes, terrain: Terrain, runs: dict[str, Run], even: bool = False) -> Any:
    levels = (
        MaxNLocator(12).tick_values(terrain.low, terrain.high)[1:] if even else terrain.levels()
    )
    rings, grid = None, (terrain.xs, terrain.ys, terrain.z)
    if len(levels):
        rings = axes.contour(*grid, levels, colors=_CONTOUR, linewidths=1)
    if len(levels) > 1:
        coats = [(GROUND, 1 - 0.96**count) for count in range(len(levels), 0, -1)]
        axes.contourf(*grid, levels, colors=coats, extend="min", zorder=0)
    _draw_paths(axes, terrain.bounds, runs, [run.path for run in runs.values()])
    if terrain.minimum is not None:
        axes.plot(*terrain.minimum, "+", color=INK, markersize=14, markeredgewidth=2, zorder=3)
    axes.set(xlabel=terrain.labels[0], ylabel=terrain.labels[1], aspect="equal", title=terrain.name)
    return rings


def draw_curve(
    axes: Axes, terrain: Terrain, runs: dict[str, Run], span: tuple[float, float] | None = None
) -> None:
    """A function of one parameter, with the steps on it."""
    axes.plot(terrain.xs, terrain.z, color=_CONTOUR, zorder=1)
    span = span or scale_for([terrain.low, terrain.high], is_log=False)[1:]
    paths = [np.column_stack([run.path, run.losses]) for run in runs.values()]
    _draw_paths(axes, (*terrain.bounds, span), runs, paths)
    axes.set(xlabel=terrain.labels[0], ylabel="loss f", title=terrain.name)


def _draw_paths(axes: Axes, view: View, runs: dict[str, Run], paths: list[Array]) -> None:
    for (name, run), badge, points in zip(runs.items(), run_badges(runs), paths, strict=True):
        layer = 2 if run.diverged else 2.1  # A run that blew up does not hide the others.
        style = _path_look(badge, len(points))
        axes.plot(*_drawable(points, view).T, label=as_label(name), zorder=layer, **style)
    for start, points in {tuple(points[0]): points for points in paths}.items():
        axes.plot(*start, "o", color=INK, mfc="white", markersize=10, markeredgewidth=2, zorder=3)
        rise = -21 if points[:5, 1].mean() > start[1] else 10  # Keep clear of the path.
        axes.annotate("start", start, (0, rise), textcoords="offset points", ha="center")
    axes.set(xlim=view[0], ylim=view[1])
    axes.locator_params(nbins=5)


def _path_look(badge: Badge, points: int) -> dict[str, Any]:
    return steps_look(badge, points, MOST_MARKED) | {"linewidth": 1.5}


def _drawable(path: Array, view: View) -> Array:
    """The path, less any points that are out of view and not next to one in view."""
    centre, reach = np.mean(view, axis=1), np.ptp(view, axis=1) / 2
    distance = np.abs((path - centre) / reach).max(axis=1, keepdims=True)
    inside = np.pad(distance <= 1, ((1, 1), (0, 0)))
    # The renderer cannot draw towards 1e300, so bring such a point closer.
    points = np.where(distance > 1e4, centre + (path - centre) / distance * 1e4, path)
    return np.where(inside[:-2] | inside[1:-1] | inside[2:], points, np.nan)


def draw_arrows(axes: Axes, tails: Array, moves: Array, scale: float = 1, **style: Any) -> None:
    """Arrows in the map's own units, shortened `scale` times."""
    axes.quiver(*tails.T, *moves.T, angles="xy", scale_units="xy", scale=scale, **style)


def draw_labelled_contours(axes: Axes, terrain: Terrain, runs: dict[str, Run]) -> None:
    if rings := draw_contours(axes, terrain, runs, even=not runs):
        axes.clabel(rings, rings.levels[1::2], fmt="%g", fontsize=12, colors="#4a5866")


def draw_surface(axes: Any, terrain: Terrain, runs: dict[str, Run]) -> None:
    xs, ys = np.meshgrid(terrain.xs, terrain.ys)
    z = np.clip(terrain.z, terrain.low, terrain.high)
    axes.computed_zorder = False  # Keep the paths in front of the surface.
    shading = {"cmap": _DEPTHS, "norm": PowerNorm(0.5), "alpha": 0.8}
    axes.plot_surface(xs, ys, z, rcount=24, ccount=24, edgecolor=_CONTOUR, lw=0.3, **shading)
    for run, badge in zip(runs.values(), run_badges(runs), strict=True):
        points = np.where(holds(terrain.bounds, run.path), [*run.path.T, run.losses], np.nan)
        axes.plot(*points, **_path_look(badge, len(run.path)), zorder=5)
    axes.set(xlabel=terrain.labels[0], ylabel=terrain.labels[1], zlabel="f")
    axes.locator_params(nbins=4)
    axes.set_box_aspect((1, 1, 0.75), zoom=0.95)


def _survey(subject: Any, bounds: Any, allow_curve: bool = False) -> tuple[Terrain, dict[str, Run]]:
    runs = by_label(subject) if isinstance(subject, Run | list | tuple | dict) else {}
    objective = next(iter(runs.values())).objective if runs else as_objective(subject)
    for (first, one), (name, other) in pairwise(runs.items()):
        if not _share_ground(one, other):
            raise ValueError(
                f"{name} ran on another objective than {first}, so they cannot share "
                "a map. Draw a figure for each, or use plots.loss."
            )
    view = view_of(objective, list(runs.values()), bounds)
    if len(view) == 1 and not allow_curve:
        raise ValueError("Contours need two parameters. For one, use plots.path.")
    return Terrain(objective, view), runs


def _share_ground(one: Run, other: Run) -> bool:
    """Measured, because two objects can be one landscape, and one function can read a global."""
    if one.path.shape[1] != other.path.shape[1]:
        return False
    rows = [(run, np.linspace(0, len(run.path) - 1, 9).astype(int)) for run in (one, other)]
    beside_start = one.path[0] + np.eye(one.path.shape[1])
    points = np.concatenate([*(run.path[at] for run, at in rows), beside_start])
    recorded = np.concatenate([run.losses[at] for run, at in rows])
    first, again, second = (losses_at(run.objective, points) for run in (one, one, other))
    agree = partial(np.allclose, rtol=1e-9, atol=1e-12 * abs(recorded[0]), equal_nan=True)
    if not agree(first, again):  # Noise leaves nothing to measure.
        return one.objective is other.objective
    return agree(first, second) and agree(first[: len(recorded)], recorded)


@styled
def landscape(subject: Any, bounds: Any = None) -> Picture:
    """A surface beside its contours. `subject` is an objective, or runs on one."""
    terrain, runs = _survey(subject, bounds)
    figure = Picture(f"the surface and contours of {terrain.name}", (10, 4.4), "compressed")
    draw_surface(figure.add_subplot(1, 2, 1, projection="3d"), terrain, runs)
    axes = figure.add_subplot(1, 2, 2)
    draw_labelled_contours(axes, terrain, runs)
    if len(runs) > 1:
        legend(axes, loc="lower left")
    return figure


@styled
def contours(subject: Any, bounds: Any = None) -> Picture:
    """The contours alone. `subject` is an objective, or runs on one."""
    terrain, runs = _survey(subject, bounds)
    figure = Picture(f"the contours of {terrain.name}", (7.5 if runs else 5, 4.4))
    axes = figure.subplots()
    draw_labelled_contours(axes, terrain, runs)
    legend(axes, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


@styled
def gradients(objective: Any, bounds: Any = None) -> Picture:
    """The gradient as arrows on the contours. All arrows are shrunk by one factor."""
    terrain, _ = _survey(objective, bounds)
    figure = Picture(f"the gradients of {terrain.name}, as arrows on its contours", (5, 4.6))
    axes = figure.subplots()
    draw_contours(axes, terrain, {}, even=True)
    points = np.array([(x, y) for x in terrain.xs[16:-15:16] for y in terrain.ys[16:-15:16]])
    arrows = np.array([terrain.objective.gradient(point) for point in points])
    scale = np.nanmax(np.hypot(*arrows.T)) / (terrain.xs[15] - terrain.xs[0]) or 1
    draw_arrows(axes, points, arrows, scale=scale, color=COLOURS[1], width=0.009, zorder=3)
    return figure


@styled
def path(runs: Any, bounds: Any = None) -> Picture:
    """Paths on the contours, or steps on the curve of one parameter, beside their losses."""
    terrain, labelled = _survey(by_label(runs), bounds, allow_curve=True)
    figure = Picture(
        f"{', '.join(labelled)} on {terrain.name}: path and loss", (10, 4.4), "compressed"
    )
    left, right = figure.subplots(1, 2)
    (draw_curve if terrain.is_curve else draw_contours)(left, terrain, labelled)
    draw_chart(right, labelled, loss_scale(list(labelled.values())), *CHARTS["loss"])
    legend(right)
    return figure
