"""Measure a function's slopes from its heights.

Nudge a parameter to either side, and again by a longer nudge. If one parabola fits all five
heights, its slope is the function's. If not, try shorter nudges, which get clear of
a sharp turn. If the heights turn out to be rounded, longer ones are needed.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from course_utils.inputs.numbers import Array

Function = Callable[[Array], float]

# The ratio between nudges is far from any simple fraction, so that rounded heights seldom fit.
RATIO = 2 + math.sqrt(5)


class Ladder:
    """The ground along one line through a point. The nudge on rung k is RATIOᵏ times the usual."""

    def __init__(self, f: Function, point: Array, height: float, direction: Array) -> None:
        self._f, self._point, self._height, self._direction = f, point, height, direction
        self._x = float(abs(point * direction).max())
        self._usual = max(1e-3, 1e-9 * self._x)
        if 0 < self._x < self._usual and abs(self._rise(self._usual)) > abs(height):
            self._usual = max(1e-3 * self._x, 1e-30)  # The whole problem is tiny.
        self._top = math.ceil(math.log(max(1, self._x) / self._usual, RATIO))
        self._rungs: dict[int, tuple[float, float]] = {}

    def nudge(self, k: int) -> float:
        return (self._x + self._usual * RATIO**k) - self._x  # as far as x can really move

    def rung(self, k: int) -> tuple[float, float]:
        """The slope between the two sides, and how far either side alone bends from that."""
        if k not in self._rungs:
            nudge = self.nudge(k)
            up, down, width = self._rise(nudge), self._rise(-nudge), 2 * nudge or math.inf
            self._rungs[k] = (up - down) / width, (up + down) / width
        return self._rungs[k]

    def steepness(self, k: int) -> float:
        slope, bend = self.rung(k)
        return abs(slope) + abs(bend)

    def misfit(self, k: int) -> float:
        """On a parabola the next rung has the same slope, and RATIO times the bend."""
        (slope, bend), (far_slope, far_bend) = self.rung(k), self.rung(k + 1)
        return abs(slope - far_slope) + abs(bend - far_bend / RATIO)

    def best_rung(self) -> tuple[int, float, float]:
        """Which rung to believe, how far out its slope may be, and the heights' rounding."""
        for k in range(0, -30, -1):
            if self.misfit(k) < 1e-4 * self.steepness(k):
                is_sure = k == 0 or self._longer_agree(self.rung(k)[0])
                return (k, self.misfit(k), 0) if is_sure else self._climb(k, 0)
            if self.steepness(k) == 0:
                break
        # So this is a kink, or ground that is level or too coarsely rounded to show its slope.
        if math.isnan(self.steepness(k + 1)):  # or else the very edge of the function's domain
            return k + 1, math.nan, 0
        moving = next((j for j in range(k, self._top + 6) if self.steepness(j) > 0), None)
        return self._climb(k - 1, 0 if moving is None else self._grain(self.nudge(moving), 0))

    def slope(self) -> tuple[float, float]:
        """The slope and its doubt. One that is far below the slopes around counts as none."""
        k, doubt, grain = self.best_rung()
        near, far = self.rung(k)[0], self.rung(k + 1)[0]
        slope = near + (near - far) / (RATIO**2 - 1)  # A cubic's error cancels.
        if not grain:
            return slope, 0
        size = min(1, max(abs(self._height), self.steepness(self._top) * self.nudge(self._top)))
        around = max(self.steepness(k), self.steepness(self._top - 1))
        return slope, 0 if grain <= 1e-6 * size or doubt <= 0.003 * around else doubt

    def _longer_agree(self, slope: float) -> bool:
        """Whether longer nudges find this slope too, at least on the side away from a kink."""
        (near, near_bend), (far, far_bend) = self.rung(1), self.rung(2)
        sides = (RATIO * (near + s * near_bend) - (far + s * far_bend) for s in (1, -1))
        found = (near, *(side / (RATIO - 1) for side in sides))
        return any(abs(other - slope) <= 0.01 * (abs(slope) + abs(near_bend)) for other in found)

    def _climb(self, shortest: int, grain: float) -> tuple[int, float, float]:
        """Go up while rounding matters less and less, until the curve of the ground takes over."""
        best, least = shortest, math.inf
        for k in range(shortest, self._top):
            doubt = abs(self.rung(k)[0] - self.rung(k + 1)[0]) + grain / (self.nudge(k) or math.nan)
            if doubt > 4 * least:
                # The nudges so far may have fallen between two steps of a rounded term.
                coarser = self._grain(self.nudge(k + 1), self.rung(best)[0])
                return self._climb(k, coarser) if coarser > 100 * grain else (best, least, grain)
            best, least = (k, doubt) if doubt < least else (best, least)
        return best, least, grain

    def _grain(self, distance: float, slope: float) -> float:
        """The size of the steps by which the ground leaves a line. 0 if it leaves by a ramp."""

        def gap(d: float) -> float:
            return abs(self._rise(d) - slope * d)

        near, far = 0.0, max(distance, -distance, key=gap)
        whole = gap(far)
        for _ in range(16):
            middle = (near + far) / 2
            near, far = (middle, far) if gap(middle) < whole / RATIO else (near, middle)
        step = abs(gap(far) - gap(near))
        return step if step > 1e-3 * whole else 0

    def _rise(self, distance: float) -> float:
        try:
            return self._f(self._point + distance * self._direction) - self._height
        except Exception:  # The run never went there, and the function may refuse to.
            return math.nan


@np.errstate(all="ignore")
def numerical_gradient(f: Function, point: Array) -> Array:
    if not math.isfinite(height := f(point)):
        return np.full(len(point), np.nan)
    axes = (np.eye(1, len(point), i)[0] for i in range(len(point)))
    slopes, hidden = np.transpose([Ladder(f, point, height, axis).slope() for axis in axes])
    if f(point) != height:
        fault = "gives a different value each time, so its slope cannot be measured"
    elif hidden.max() > 0.02 * np.abs(slopes).max():
        fault = f"is too rough near {_text(point)} for its slope to be measured"
    else:
        return np.array(slopes)
    raise ValueError(f"The objective {fault}: give the gradient too, as in Objective(f, gradient).")


@np.errstate(all="ignore")
def verify_gradient(f: Function, gradient: Callable[[Array], Array], start: Array) -> None:
    """Raise if a hand-written gradient disagrees with its function, at or near the start."""
    if f(start) != f(start):  # Noise leaves nothing to compare it with.
        return
    for point, direction, what in _probes(start):
        try:
            ladder = Ladder(f, point, f(point), direction)
            claimed, (k, doubt, _) = gradient(point) @ direction, ladder.best_rung()
        except Exception:  # It may refuse to go there. A real fault raises again in the run.
            continue
        # No parabola fits a kink, so there any slope between those of the two sides passes.
        found, _ = ladder.rung(k)
        slack = 1e-3 * ladder.steepness(k) + 5 * (doubt + ladder.misfit(k))
        if 0 < slack < abs(claimed - found):
            raise ValueError(
                f"The gradient disagrees with the function: at {_text(point)} its {what} is "
                f"{claimed:.5g}, but the function's slope there is {found:.5g}."
            )


def _probes(start: Array) -> Iterator[tuple[Array, Array, str]]:
    size = len(start)
    # A second point catches the gradient that is right only by luck, as x² is for x at 1.
    nearby = start + np.linspace(0.137, 0.291, size)
    for point in (start, nearby):
        for i in range(0, size, math.ceil(size / 8)):
            yield point, np.eye(1, size, i)[0], f"entry {i}"
    yield nearby, np.sin(np.arange(1.0, size + 1)), "slope along a slanted line"  # every entry


def _text(point: Array) -> str:
    return np.array2string(point, precision=4, threshold=6, separator=", ")
