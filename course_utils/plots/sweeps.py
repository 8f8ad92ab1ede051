"""Figures of a sweep."""

from typing import Any

import numpy as np

from course_utils.plots.curves import lines
from course_utils.plots.style import Picture, by_label, power_of_ten, styled
from course_utils.runs.sweeps import Sweep


@styled
def tuning(sweeps: Any, floor: float = 1e-20) -> Picture:
    """The final loss at each value of one hyperparameter. Runs that diverged are left out."""
    labelled = by_label(sweeps, Sweep)
    first = next(iter(labelled.values()))
    name, values = next(iter(first.values.items()))
    if any(
        s.final.ndim > 1 or not np.array_equal(s.values.get(name, []), values)
        for s in labelled.values()
    ):
        raise ValueError("Each sweep must vary one hyperparameter, over the same values.")
    finals = {label: np.where(s.diverged, np.nan, s.final) for label, s in labelled.items()}
    is_log = not any(np.any(final < 0) for final in finals.values())
    is_floored = is_log and any(np.any(final < floor) for final in finals.values())
    figure = lines(
        {label: np.maximum(final, floor) if is_log else final for label, final in finals.items()},
        values,
        xlabel=name.replace("_", " "),
        ylabel=f"loss after {first.steps[-1]} steps",
        log="x" * bool(values.min() > 0) + "y" * is_log,
        marks={"this low or lower": floor} if is_floored else None,
        rules=[s.name for s in labelled.values()],
    )
    if all(s.diverged.all() for s in labelled.values()):
        figure.axes[0].set_title("Every run diverged")
    return figure


@styled
def tuning_map(result: Sweep, floor: float = 1e-12) -> Picture:
    """The final loss over two hyperparameters, the first across and the second up."""
    if result.final.ndim != 2:
        raise ValueError("A map needs a sweep over exactly two hyperparameters.")
    figure = Picture(f"the final loss of {result.name} over {' and '.join(result.values)}")
    axes = figure.subplots()
    final = np.where(result.diverged, np.nan, result.final)
    is_log = np.any(final > 0) and not np.any(final < 0)
    shades = np.log10(np.maximum(final, floor)) if is_log else final
    image = axes.imshow(shades.T, origin="lower", aspect="auto", cmap="cividis")
    for axis, (name, values) in zip((axes.xaxis, axes.yaxis), result.values.items(), strict=True):
        ticks = np.unique(np.linspace(0, len(values) - 1, 5).round().astype(int))
        axis.set_ticks(ticks, [f"{value:.3g}" for value in values[ticks]])
        axis.set_label_text(name.replace("_", " "))
    bar = figure.colorbar(image, label=f"loss after {result.steps[-1]} steps")
    if is_log:
        low, high = image.get_clim()
        ticks = np.linspace(low, high, 5).round(0 if high - low > 5 else 2)
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        bar.set_ticks(ticks.tolist(), labels=[power_of_ten(10.0**tick) for tick in ticks])
    blank = ", and white diverged" if result.diverged.any() else ""
    axes.set_title(f"{result.name}: darker is lower{blank}")
    return figure
