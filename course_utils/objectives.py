"""What there is to minimize: your own function, and a catalogue of landscapes."""

import math
from collections.abc import Callable
from inspect import isfunction
from typing import Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from course_utils.inputs.functions import UserFunction
from course_utils.inputs.numbers import Array, Indices, as_numbers, as_vector
from course_utils.inputs.slopes import numerical_gradient, verify_gradient

Bounds = tuple[tuple[float, float], tuple[float, float]]
Value = float | Array  # at one point, or at each of a stack
Pair = tuple[Value, Value]


class ObjectiveLike(Protocol):
    """Anything with these two methods is an objective.

    For minibatches it also has `n_examples`, and `batch` holds the numbers of the rows to use.
    """

    def loss(self, params: Array) -> Value: ...

    def gradient(self, params: Array, batch: Indices | None = None) -> Array: ...


class Objective:
    """Your own function, of separate numbers or of one vector. The gradient is optional."""

    def __init__(
        self,
        function: Callable[..., object],
        gradient: Callable[..., object] | None = None,
        *,
        name: str = "f",
        bounds: Bounds | None = None,
    ) -> None:
        self._function = UserFunction(function, "The objective")
        self._gradient = None if gradient is None else UserFunction(gradient, "The gradient")
        self._is_verified = False
        self.name, self.bounds = name, bounds
        self.labels = self._function.argument_names
        self.n_params = len(self.labels) if self.labels else None

    def loss(self, params: ArrayLike) -> Value:
        point = np.array(params, dtype=float, ndmin=1, copy=None)
        return self._function.number(point) if point.ndim == 1 else losses_at(self, point)

    def gradient(self, params: ArrayLike, batch: Indices | None = None) -> Array:
        point = np.array(params, dtype=float, ndmin=1, copy=None)
        if point.ndim > 1:
            return np.apply_along_axis(self.gradient, -1, point)
        if self._gradient is None:
            return numerical_gradient(self._function.number, point)
        if not self._is_verified:
            verify_gradient(self._function.number, self._gradient.vector, point)
            self._is_verified = True
        return self._gradient.vector(point)

    def complaint(self, point: Array) -> str:
        """The error that your code raises at this point, in brackets. Empty if there is none."""
        said = self._function.complaint(point)
        return self._gradient.complaint(point) if self._gradient and not said else said

    def __repr__(self) -> str:
        return f"<Objective {self.name}>"


class Landscape:
    """A function of x and y with its exact gradient.

    The formulas use only + − × ÷, so a stack of points gives, to the last bit, what each point
    gives alone. RMSProp amplifies any difference.
    """

    takes_stacks = True
    n_params = 2
    labels = ("x", "y")

    def __init__(
        self,
        name: str,
        height: Callable[[Value, Value], Value],
        slopes: Callable[[Value, Value], Pair],
        minimum: tuple[float, float] | None = None,
        bounds: Bounds = ((-5, 5), (-5, 5)),
    ) -> None:
        self._height, self._slopes = height, slopes
        self.name, self.minimum, self.bounds = name, minimum, bounds

    def loss(self, params: ArrayLike) -> Value:
        return self._height(*self._x_and_y(params))

    def gradient(self, params: ArrayLike, batch: Indices | None = None) -> Array:
        dx, dy = self._slopes(*self._x_and_y(params))
        return np.array((dx, dy)) if isinstance(dx, float) else np.stack((dx, dy), axis=-1)

    def _x_and_y(self, params: ArrayLike) -> Pair:
        point = np.asarray(params, dtype=float)
        if point.shape == (2,):
            return point.item(0), point.item(1)  # Plain floats are faster than numpy's.
        if point.shape[-1:] != (2,):
            raise ValueError(f"{self.name} takes a point (x, y), not one of shape {point.shape}.")
        return point[..., 0], point[..., 1]

    def __repr__(self) -> str:
        return f"<Objective {self.name}>"


def quadratic(a: float, b: float, angle: float = 0) -> Landscape:
    """ax² + by², turned anticlockwise by `angle` degrees."""
    a, b, angle = map(float, as_vector("(a, b, angle)", (a, b, angle)))
    cos, sin = _cos_and_sin(angle)

    def height(x: Value, y: Value) -> Value:
        u, v = cos * x + sin * y, cos * y - sin * x
        return a * (u * u) + b * (v * v)

    def slopes(x: Value, y: Value) -> Pair:
        du, dv = 2 * a * (cos * x + sin * y), 2 * b * (cos * y - sin * x)
        return cos * du - sin * dv, sin * du + cos * dv

    x_term, y_term = ("" if factor == 1 else f"{factor:g}" for factor in (a, b))
    name = f"{x_term}x² + {y_term}y²" + (f", turned {angle:g}°" if angle else "")
    return Landscape(name, height, slopes, minimum=(0, 0) if min(a, b) > 0 else None)


def turn(point: ArrayLike, angle: float) -> Array:
    """Where `point` goes when the plane turns anticlockwise by `angle` degrees."""
    x, y = as_numbers("point", point)
    cos, sin = _cos_and_sin(angle)
    return np.array([cos * x - sin * y, sin * x + cos * y])


def _cos_and_sin(degrees: float) -> tuple[float, float]:
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees))


def saddle(angle: float = 0) -> Landscape:
    """Level at the origin, which is no minimum: y leads down for ever."""
    landscape = quadratic(1, -1, angle)
    landscape.name = landscape.name.replace("+ -1", "− ")
    return landscape


def plateau() -> Landscape:
    """A pit in a plain that is nearly flat. r is the distance from the origin."""

    def slopes(x: Value, y: Value) -> Pair:
        below = 1 + (x * x + y * y)
        return 2 * x / (below * below), 2 * y / (below * below)

    def height(x: Value, y: Value) -> Value:
        return (x * x + y * y) / (1 + (x * x + y * y))

    return Landscape("r² / (1 + r²)", height, slopes, minimum=(0, 0))


def rosenbrock() -> Landscape:
    """A narrow valley that bends along y = x²."""
    return Landscape(
        "(1 − x)² + 100(y − x²)²",
        lambda x, y: (1 - x) * (1 - x) + 100 * (y - x * x) * (y - x * x),
        lambda x, y: (-2 * (1 - x) - 400 * x * (y - x * x), 200 * (y - x * x)),
        minimum=(1, 1),
        bounds=((-2, 2), (-1, 3)),
    )


def himmelblau() -> Landscape:
    """Four minima, all of height 0."""

    def height(x: Value, y: Value) -> Value:
        p, q = x * x + y - 11, x + y * y - 7
        return p * p + q * q

    def slopes(x: Value, y: Value) -> Pair:
        p, q = x * x + y - 11, x + y * y - 7
        return 4 * x * p + 2 * q, 2 * p + 4 * y * q

    return Landscape("(x² + y − 11)² + (x + y² − 7)²", height, slopes)


def as_objective(objective: object) -> ObjectiveLike:
    """Accept a bare function wherever an objective is expected."""
    if isinstance(objective, type) or (isfunction(objective) and objective.__module__ == __name__):
        raise TypeError(f"{objective.__name__} makes an objective: call it, as in quadratic(5, 7).")
    if hasattr(objective, "loss") and hasattr(objective, "gradient"):
        return cast(ObjectiveLike, objective)
    if callable(objective):
        return Objective(objective)
    raise TypeError(
        f"The objective must be a function, or have loss and gradient methods: {objective!r:.60}."
    )


def is_built_in(objective: ObjectiveLike) -> bool:
    """Whether all of its code is ours, so that we know what it does. A subclass's is not."""
    return type(objective) is Landscape or type(objective).__module__ == "course_utils.models"


def stack_size(objective: ObjectiveLike, n_params: int) -> int:
    """How many points to hand an objective at once, so that its arrays stay near 30 MB."""
    if not (is_built_in(objective) and hasattr(objective, "takes_stacks")):
        return 1
    return max(1, 4_000_000 // (n_params * getattr(objective, "n_examples", 1)))


@np.errstate(all="ignore")
def losses_at(objective: ObjectiveLike, points: ArrayLike) -> Array:
    """The loss at each of many points, of shape (..., n). NaN where a point is not finite."""
    points = np.asarray(points, dtype=float)
    rows = points.reshape(-1, points.shape[-1])
    losses, finite = np.full(len(rows), np.nan), np.isfinite(rows).all(axis=1)
    if (size := stack_size(objective, rows.shape[1])) > 1:
        for i in range(0, len(rows), size):
            losses[i : i + size] = objective.loss(rows[i : i + size])
        losses[~finite] = np.nan
    else:
        errors = []
        for i, point in zip(np.flatnonzero(finite).tolist(), rows[finite], strict=True):
            try:
                losses[i] = objective.loss(point)
            except ValueError as error:  # as `math` does outside a function's domain
                errors.append(error)
        if errors and len(errors) == finite.sum():
            raise errors[0]
    return losses.reshape(points.shape[:-1])
