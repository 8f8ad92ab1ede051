"""Figures of data, and of models fitted to it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from course_utils.plots.palette import COLOURS, badges
from course_utils.plots.style import INK, Picture, as_label, legend, log_scale, look, styled


@styled
def fit(x: Any, y: Any, lines: Mapping[str, Any] | None = None) -> Picture:
    """Data points, and labelled lines given as (slope, intercept)."""
    figure = Picture("data points and straight lines")
    axes = figure.subplots()
    axes.scatter(x, y, s=16, color="#8494a4", label="examples")
    ends = np.array([np.min(x), np.max(x)])
    worn = badges(map(str, lines or {}))
    for i, (name, (slope, intercept)) in enumerate((lines or {}).items()):
        axes.plot(ends, slope * ends + intercept, label=as_label(name), **look(i, 2, worn[i]))
    axes.set(xlabel="input x", ylabel="target y")
    legend(axes)
    return figure


@styled
def comparison(result: Any) -> Picture:
    """What `compare` found: the tuning on the left, and the test loss over seeds on the right."""
    figure = Picture(f"tuning and test losses of {', '.join(result.best_rate)}", (10.5, 4.2))
    left, right = figure.subplots(1, 2)
    worn = badges(result.test_losses)
    for i, (name, losses) in enumerate(result.test_losses.items()):
        tuned, steps = result.tuning_losses[name], result.steps
        left.plot(result.learning_rates, tuned, **look(i, len(tuned), worn[i], marks=len(tuned)))
        style, colour = look(i, len(steps), worn[i]), worn[i].colour
        right.plot(steps, losses.mean(axis=0), label=as_label(name), **style)
        right.fill_between(steps, losses.min(axis=0), losses.max(axis=0), color=colour, alpha=0.2)
    # A loss far above the untrained model's says only "too fast", so it may leave the picture.
    untrained = max(losses[:, 0].max() for losses in result.test_losses.values())
    lowest = min(v.min() for v in (*result.tuning_losses.values(), *result.test_losses.values()))
    for axes in (left, right):
        axes.set_ylim(max(0, lowest - 0.1 * untrained), 1.1 * untrained)
        axes.grid(alpha=0.25)
    left.set(xlabel="learning rate", ylabel="final loss on the tuning split", title="Tuning")
    log_scale(left, "x")
    right.set(xlabel="step", ylabel="loss on the test split", title="Mean and range over seeds")
    legend(right)
    return figure


@styled
def word_rates(words: Sequence[str], shares: Any, rates: Any, named: Sequence[str]) -> Picture:
    """Each word's effective rate against the share of passages that hold it."""
    figure = Picture("each word's effective learning rate against its frequency", (9, 4.4))
    axes = figure.subplots()
    axes.scatter(shares, rates, s=8, color=COLOURS[0], alpha=0.3, linewidths=0)
    for word in named:
        i = list(words).index(word)
        axes.plot(shares[i], rates[i], "s", color=COLOURS[1], markeredgecolor=INK)
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
        axes.annotate(word, (shares[i], rates[i]), (7, 7), textcoords="offset points", bbox=backing)
    axes.set(xlabel="share of passages that hold the word", ylabel="effective learning rate")
    for which in "xy":
        log_scale(axes, which)
    return figure


@styled
def digits(images: Any, labels: Any) -> Picture:
    """A row of 8 × 8 images, each under its label."""
    figure = Picture("handwritten digits", (len(images), 1.5))
    row = figure.subplots(1, len(images), squeeze=False)[0]
    for axes, image, label in zip(row, images, labels, strict=True):
        axes.imshow(np.reshape(image, (8, 8)), cmap="gray_r")
        axes.set_title(str(label))
        axes.set_axis_off()
    return figure
