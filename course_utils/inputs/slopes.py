"""Measure a function's slopes from its heights.

Nudge a parameter to either side, and again by a longer nudge. If one parabola fits all five
heights, its slope is the function's. If not, try another length.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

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
        longest = max(1, self._x, 1e-3 * math.cbrt(abs(height)))
        self._top = math.ceil(math.log(longest / self._usual, RATIO))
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

    def fits(self, k: int, share: float = 0.01) -> bool:
        return self.misfit(k) < share * self.steepness(k)

    def best_rung(self) -> int | None:
        """Rounding needs longer nudges, and a sharp turn shorter ones. None if nothing fits."""
        shorter = takewhile(lambda k: k == 0 or self.steepness(k + 1) != 0, range(0, -30, -1))
        fine = next((k for k in shorter if self.fits(k, 1e-4)), None)
        # Smooth ground fits better by degrees. A sudden fit may lie between two steps of rounding.
        if fine == 0 or (fine and self.misfit(fine) > 1e-3 * self.misfit(fine + 1)):
            return fine
        longer = range(1, self._top)
        helpful = takewhile(lambda k: k == 1 or 2 * self.misfit(k) < self.misfit(0), longer)
        k = min(0, *helpful, key=self.misfit)
        is_confirmed = k > 0 and (self.fits(k - 1, 0.2) or self.fits(k + 1, 0.2))
        if self.steepness(0) and self.fits(k, 0.2 if is_confirmed else 0.01):
            return k
        rough = filter(self.fits, range(min(self._rungs), self._top))
        return fine or min(islice(rough, 4), key=self.misfit, default=None)

    def slope(self) -> tuple[float, float]:
        """The slope, and how much of a slope coarse rounding could be hiding."""
        if (k := self.best_rung()) is not None:
            near, far = self.rung(k)[0], self.rung(k + 1)[0]
            slope = near + (near - far) / (RATIO**2 - 1)  # A cubic's error cancels.
            is_sure = self.fits(k) or self.misfit(k) < 1e-9 * self.steepness(self._top)
            return slope, 0 if is_sure else self.misfit(k)
        # So this is a kink or level ground. Use the shortest nudge that is well clear of rounding.
        rises = {k: self.steepness(k) * self.nudge(k) for k in sorted(self._rungs)}
        if not (moving := [k for k in rises if rises[k] > 0]):
            return self.rung(0)[0], 0
        grain = self._grain(self.nudge(moving[0]))
        k = next((k for k in rises if not rises[k] < 1e4 * grain), moving[-1]) - 2
        size = max(rises[moving[0]], min(1, max(abs(self._height), rises[moving[-1]])))
        if grain <= 1e-5 * size:
            return self.rung(k)[0], 0
        return self.rung(k)[0], self.misfit(k) + grain / (self.nudge(k) or math.inf)

    def _rise(self, distance: float) -> float:
        try:
            return self._f(self._point + distance * self._direction) - self._height
        except Exception:  # The run never went there, and the function may refuse to.
            return math.nan

    def _grain(self, distance: float) -> float:
        """The first change in height within `distance`: a step if it is rounded, or else nil."""
        level, moved = 0.0, distance if self._rise(distance) else -distance
        for _ in range(24):
            middle = (level + moved) / 2
            level, moved = (level, middle) if self._rise(middle) else (middle, moved)
        return abs(self._rise(moved))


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
            claimed, k = gradient(point) @ direction, ladder.best_rung()
        except Exception:  # It may refuse to go there. A real fault raises again in the run.
            continue
        if k is None:  # At a kink, more than one slope is fair.
            continue
        found, bend = ladder.rung(k)
        if abs(claimed - found) > abs(bend) + 1e-3 * abs(found) + 10 * ladder.misfit(k):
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
