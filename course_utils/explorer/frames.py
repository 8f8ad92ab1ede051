"""Answer the painter's requests. A kernel and the web page's Python both do it with this.

A request has a setting and a list of jobs. A job names a part of the picture: a runner's number
for its frame, "scene" for the landscape, or "axis" for the chart's scale and marks. A job that
also has a `knob` and `values` asks for that part at those other values of one slider.
The reply is a description of each item, and one block of numbers. painter/store.js reads it.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from time import perf_counter
from typing import Any

import contourpy
import numpy as np

from course_utils.explorer.experiment import Setting
from course_utils.explorer.stage import Stage
from course_utils.inputs.numbers import Array
from course_utils.plots.charts import by_point, curves_of
from course_utils.plots.terrain import Terrain, heights, holds
from course_utils.runs.run import Run

Json = dict[str, Any]
Part = int | str
Item = tuple[Json, Array]

# Look ahead in short spells, so that a move nobody foresaw never waits long behind one.
SPELL = 0.015  # seconds
MESH_SIDE = 33


class Frames:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._experiment = stage, stage.experiment
        # Frames sent ahead are float32, unless the view is too far from zero for that.
        self._is_far = any(abs(low) > 20 * (high - low) for low, high in stage.view)
        first = self._experiment.initial
        self._is_repeatable = bool(stage.view) and self._stamp(first) == self._stamp(first)

    def parts(self) -> list[tuple[Part, list[int]]]:
        """Each part of the picture, and the sliders that change it."""
        knobs = list(enumerate(self._experiment.knobs))
        parts: list[tuple[Part, list[int]]] = [
            (runner, [k for k, knob in knobs if runner in knob.runners])
            for runner in range(len(self._experiment.names))
        ]
        if self._stage.has_landscape:
            parts.append(("scene", [k for k, knob in knobs if knob.owner == "objective"]))
        return [*parts, ("axis", self._stage.mark_knobs)]

    def answer(self, request: Json) -> tuple[Json, bytes]:
        """Do the jobs. A request to look ahead gets as many as fit in a spell, and at least one."""
        began, setting = perf_counter(), Setting(**request["setting"])
        items, data = [], bytearray()
        for description, numbers in self._items(setting, request["jobs"], until=began + SPELL):
            is_wide = self._is_far or not ("knob" in description or description["part"] == "scene")
            block = (
                numbers.astype("<f8") if is_wide else np.clip(numbers, -1e30, 1e30).astype("<f4")
            )
            items.append(description | {"at": len(data), "bytes": block.nbytes, "wide": is_wide})
            data += block.tobytes()
        stamp = self._stamp(setting) if self._is_repeatable else 0
        reply = {"id": request["id"], "setting": request["setting"], "items": items, "stamp": stamp}
        return reply | {"ms": 1000 * (perf_counter() - began)}, bytes(data)

    def _stamp(self, setting: Setting) -> int:
        """This changes if the objective does, as when it reads a global that has been changed."""
        axes = [np.linspace(*edges, 5)[1:] for edges in self._stage.view]
        with suppress(Exception):  # The frames will carry the message.
            return zlib.crc32(heights(self._experiment.objective(setting), *axes).tobytes())
        return 0

    def _items(self, setting: Setting, jobs: list[Json], until: float) -> Iterator[Item]:
        for job in jobs:
            began, part = perf_counter(), job["part"]
            if "knob" in job:
                yield from self._line(setting, part, job["knob"], job["values"], until)
                if perf_counter() > until:
                    return
            else:  # The painter plans by how long a run of its own takes.
                description, numbers = self._item(setting, part)
                ms = round(1000 * (perf_counter() - began))
                yield description | {"part": part, "ms": ms}, numbers

    def _line(
        self, setting: Setting, part: Part, knob: int, values: list[float], until: float
    ) -> Iterator[Item]:
        """The part at each of a slider's values. A stack is made at once, so all of it goes."""
        experiment, runs = self._experiment, iter(list[Run]())
        if isinstance(part, int) and experiment.knobs[knob].owner == "optimizer":
            runs = experiment.runs_along(setting, part, knob, values, _needs_state(setting))
            until = np.inf if experiment.is_stacked(part) else until
        for value in values:
            run = None
            with suppress(Exception):  # Running it alone will find the message.
                run = next(runs, None)
            description, numbers = self._item(experiment.moved(setting, knob, value), part, run)
            yield description | {"part": part, "knob": knob, "value": value}, numbers
            if perf_counter() > until:
                return

    @np.errstate(all="ignore")
    def _item(self, setting: Setting, part: Part, run: Run | None = None) -> Item:
        try:
            if isinstance(part, int):
                run = run or self._experiment.run(setting, part, _needs_state(setting))
                return self._frame(setting, run)
            return self._scene(setting) if part == "scene" else self._axis(setting)
        except Exception as error:  # The reader's own code: show its message in the picture.
            return {"failed": True, "status": f"{type(error).__name__}: {error}"}, np.empty(0)

    def _frame(self, setting: Setting, run: Run) -> Item:
        """Columns with a row for each point. The description says which column holds what."""
        stage, columns = self._stage, list[Array]()

        def place(values: Array) -> int:
            for i, column in enumerate(columns):
                if column.tobytes() == values.tobytes():
                    return i
            columns.append(values)
            return len(columns) - 1

        curves = curves_of(stage.charts[setting.chart][1], run)
        description = {
            "rows": len(run.path),
            "status": run.status,
            "divergedAt": run.diverged_at,
            "path": [place(column) for column in run.path.T[: len(stage.view)]],
            "loss": place(run.losses),
            "curves": [curve._asdict() | {"values": place(curve.values)} for curve in curves],
            "extent": stage.extent(setting.chart, run, [curve.values for curve in curves]),
            "goal": self._goal(run),
        }
        if setting.detail:
            moves = np.diff(run.path, axis=0)
            shown = {
                "gradient g": run.gradients,
                "step": moves,
                "effective rate": run.effective_rates,
            }
            description["details"] = [
                [name, [place(column) for column in by_point(name, np.asarray(values), run)]]
                for name, values in (*shown.items(), *run.state.items())
            ]
        return description, np.concatenate(columns)

    def _goal(self, run: Run) -> Json | None:
        """Where to zoom: at the last point, or else at the lowest point in view."""
        if not self._stage.view or not (in_view := holds(self._stage.view, run.path)).any():
            return None
        lowest = int(np.where(in_view, run.losses, np.inf).argmin())
        point = run.path[-1 if in_view[-1] and not run.diverged else lowest]
        return {"point": point.tolist(), "loss": float(run.losses[lowest])}

    def _axis(self, setting: Setting) -> Item:
        is_log, low, high = self._stage.scale(setting.chart)
        levels, steps = (list(marks.items()) for marks in self._stage.marks(setting))
        description = {"isLog": is_log, "extent": [low, high], "levels": levels, "steps": steps}
        return description, np.empty(0)

    def _scene(self, setting: Setting) -> Item:
        """A curve's heights; or a mesh of heights from 0 to 1, and then the contours' points."""
        ground = self._stage.terrain(setting)
        low, high = self._stage.span(ground)
        description = {
            "name": str(ground.name),
            "bounds": ground.bounds,
            "heights": [low, high],
            "minimum": None if ground.minimum is None else np.ravel(ground.minimum).tolist(),
        }
        if ground.is_curve:
            return description, ground.z
        stride = (len(ground.z) - 1) // (MESH_SIDE - 1)
        mesh = np.clip((ground.z[::stride, ::stride] - low) / (high - low), 0, 1)
        levels = _outlines(ground)
        description |= {"meshSide": len(mesh), "levels": [[*map(len, rings)] for rings in levels]}
        return description, np.concatenate(
            [mesh, *(r for rings in levels for r in rings)], axis=None
        )


def _needs_state(setting: Setting) -> bool:
    return setting.detail or setting.chart not in ("loss", "position")


def _outlines(ground: Terrain) -> list[list[Array]]:
    """For each contour, the rings round the ground that lies below it."""
    tracer = contourpy.contour_generator(ground.xs, ground.ys, ground.z, fill_type="OuterOffset")
    levels = []
    for level in ground.levels():
        regions: Any = tracer.filled(-np.inf, level)
        rings = [
            r for points, ends in zip(*regions, strict=True) for r in np.split(points, ends[1:-1])
        ]
        levels.append([ring for ring in rings if len(ring) > 7])  # Specks are the grid's making.
    return levels
