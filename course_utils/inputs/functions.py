"""Call a function however its author wrote it: of separate numbers, or of one vector."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from numbers import Real

import numpy as np

from course_utils.inputs.numbers import Array, as_numbers


class UserFunction:
    """Takes a point, and returns NaN outside the function's domain."""

    def __init__(self, function: Callable[..., object], role: str) -> None:
        if not callable(function):
            raise TypeError(f"{role} must be a function, but it is {function!r:.60}.")
        self._function, self._role = function, role
        arguments = []
        with suppress(ValueError):  # Some compiled functions have no signature.
            arguments = list(inspect.signature(function).parameters.values())
        named = [a for a in arguments if a.kind in (a.POSITIONAL_ONLY, a.POSITIONAL_OR_KEYWORD)]
        needed = [a for a in named if a.default is a.empty]
        if all(isinstance(a.default, Real) for a in named):  # as in f(x=0, y=0)
            needed = named
        self.argument_names = tuple(a.name for a in needed) if len(needed) > 1 else ()
        is_starred = not named and any(a.kind is a.VAR_POSITIONAL for a in arguments)
        self._takes_numbers = len(needed) > 1 or is_starred
        self._has_worked = False

    def number(self, point: Array) -> float:
        result = self._result(point, 1)
        return float(result) if isinstance(result, float) else self._sized(result, 1).item()

    def vector(self, point: Array) -> Array:
        return self._sized(self._result(point, len(point)), len(point))

    def complaint(self, point: Array) -> str:
        try:
            self._call(point)
        except (ArithmeticError, ValueError) as error:
            return f" ({type(error).__name__}: {str(error).strip()})"
        return ""

    def _result(self, point: Array, size: int) -> object:
        if self.argument_names and len(point) != len(self.argument_names):
            names = ", ".join(self.argument_names)
            raise ValueError(f"{self._role} takes ({names}), but got {len(point)} numbers.")
        try:
            result = self._call(point)
        except (ArithmeticError, ValueError) as error:
            # Where numpy gives NaN, `math` raises. But a function that never worked has a bug.
            if isinstance(error, ValueError) and not self._has_worked:
                raise
            return np.full(size, np.nan)
        self._has_worked = True
        return result

    def _call(self, point: Array) -> object:
        if self._takes_numbers:
            return self._function(*point.flat)
        if len(point) > 1:
            return self._function(point.copy())
        try:  # Its one argument may be a number, or a vector of length one.
            return self._function(point[0])
        except (TypeError, IndexError):
            pass
        except ValueError:
            with suppress(Exception):
                return self._function(point.copy())
            raise
        return self._function(point.copy())

    def _sized(self, result: object, size: int) -> Array:
        values = as_numbers(f"{self._role}'s result", result).ravel()
        if values.size != size:
            numbers = "one number" if size == 1 else f"{size} numbers"
            form = "" if self._takes_numbers else " It gets the whole point as its first argument."
            raise ValueError(
                f"{self._role} must return {numbers}, but it returned {values.size}.{form}"
            )
        return values
