"""The `Run` that `minimize` returns, and whether it diverged."""

from functools import cached_property

import numpy as np

from course_utils.inputs.numbers import Array, Indices
from course_utils.objectives import Objective, losses_at
from course_utils.runs.plan import is_modest
from course_utils.runs.record import Record


class Run:
    """Where an optimizer went.

    path, losses  `losses[i]` is the loss at `path[i]`; row 0 is the start
    steps         the step number of each row
    gradients     `gradients[i]` led from `path[i]` to `path[i + 1]`
    state         `state["E"][i]` is the optimizer's attribute E after that same step
    diverged      it overflowed, or its loss ended over twice as high as in all its first half
                  (ten times, on minibatches)
    diverged_at   the first step at which that was so, or None
    status        one line on how it ended
    """

    def __init__(self, name: str, record: Record) -> None:
        self.name, self.objective, self._record = name, record.objective, record
        is_shown = record.is_asked_for
        if record.losses is not None or not is_modest(record.path):
            is_shown = is_shown & finite_so_far(self._all_losses)
        rows = np.flatnonzero(is_shown)
        # A slice spares a copy of the path.
        self._shown = slice(len(rows)) if rows[-1] < len(rows) else rows
        self.steps, self.path = record.steps[self._shown], record.path[self._shown]
        if record.losses is None:  # They are still to come, from a path that nobody can change.
            self.path = self.path.copy()
        self.gradients = None if record.gradients is None else record.gradients[: len(rows) - 1]
        self.state = {key: values[self._shown][1:] for key, values in record.state.items()}

    @cached_property
    def _all_losses(self) -> Array:
        known = self._record.losses
        return losses_at(self.objective, self._record.path) if known is None else known

    @cached_property
    def losses(self) -> Array:
        return self._all_losses[self._shown]

    @cached_property
    def diverged_at(self) -> int | None:
        return int(divergence(self._record, self._all_losses)) or None

    @property
    def diverged(self) -> bool:
        return self.diverged_at is not None

    @property
    def status(self) -> str:
        if self.diverged_at is None:
            return f"f = {self.losses[-1]:.3g} at step {self.steps[-1]}"
        return f"diverged at step {self.diverged_at}{self._cause(self.diverged_at)}"

    @property
    @np.errstate(all="ignore")
    def effective_rates(self) -> Array:
        """Step over gradient, for each step and coordinate. NaN where it cannot be measured."""
        if self.gradients is None:
            raise ValueError("Effective rates need record_every=1 and record_state=True.")
        moves = self.path[:-1] - self.path[1:]
        # A step far smaller than the parameter it changes is lost to rounding.
        measurable = (self.gradients != 0) & (np.abs(moves) >= 1e-12 * np.abs(self.path[1:]))
        return np.where(measurable, moves / self.gradients, np.nan)

    def _cause(self, step: int) -> str:
        """What went wrong, if the run ended with no warning."""
        record = self._record
        row = int(record.steps.searchsorted(step))
        if np.isfinite(loss := self._all_losses[row]):
            return ""
        if np.isfinite(record.path[row]).all():
            return f": the loss there is {loss}{self._complaint(row)}"
        if record.gradients is not None and not np.isfinite(record.gradients[row - 1]).all():
            return f": the gradient is not finite{self._complaint(row - 1)}"
        return ": the update gave NaN" if np.isnan(record.path[row]).any() else ": it overflowed"

    @np.errstate(all="ignore")
    def _complaint(self, row: int) -> str:
        objective, point = self.objective, self._record.path[row]
        return objective.complaint(point) if isinstance(objective, Objective) else ""

    def __repr__(self) -> str:
        return f"<{self.name}: {self.status}>"


@np.errstate(all="ignore")
def divergence(record: Record, losses: Array) -> Indices:
    """The step at which each run diverged, or 0 if it did not. Time is the first axis."""
    steps, finite = record.steps, finite_so_far(losses)
    if np.all(finite[-1] & (losses[-1] <= losses[0])):
        return np.zeros(losses.shape[1:], dtype=int)
    halfway = steps.searchsorted((steps + 1) // 2, side="right") - 1
    highest = np.maximum.accumulate(losses)[halfway]
    lowest = np.minimum.accumulate(losses)[halfway]
    factor = 10 if record.is_noisy else 2  # One unlucky minibatch can double a loss.
    # This is factor × highest, put so that it is still a real rise when losses are negative.
    limit = highest + (factor - 1) * np.maximum(np.abs(highest), highest - lowest)
    is_over = (losses > limit) | ~finite
    return np.where(is_over[-1], steps[is_over.argmax(axis=0)], 0)


def finite_so_far(losses: Array) -> np.typing.NDArray[np.bool_]:
    return np.logical_and.accumulate(np.isfinite(losses))
