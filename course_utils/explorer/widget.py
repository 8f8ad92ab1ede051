"""Show an explorer in a notebook, and carry its painter's requests to the kernel and back."""

import sys
from typing import TYPE_CHECKING, Any, Protocol

import anywidget
import ipywidgets
import traitlets
from IPython.core.getipython import get_ipython
from IPython.display import display

from course_utils.explorer.bundle import bundle, read
from course_utils.explorer.frames import Json
from course_utils.jupyter.saving import MARK, WIDGET_VIEW

if TYPE_CHECKING:  # The live view need not wait for matplotlib to load.
    from course_utils.plots.style import Picture

STILL = "A still picture. For the sliders, run the cells above, then this one."


class Explorable(Protocol):
    def spec(self) -> Json: ...
    def opening(self) -> tuple[Json, bytes]: ...
    def answer(self, request: Json) -> tuple[Json, bytes]: ...
    def figure(self, caption: str) -> "Picture": ...


class Painter(anywidget.AnyWidget):
    _esm = read("notebook.js")
    _css = read("style.css")
    source = traitlets.Unicode(bundle()).tag(sync=True)
    opening: Any = traitlets.Dict().tag(sync=True)
    # If the page stalls as it starts, anywidget's own model never hears from the kernel again.
    # So messages go through a plain, empty widget.
    line: Any = anywidget.WidgetTrait().tag(sync=True)


def show(explorer: Explorable) -> None:
    """Two outputs: the live view, and then the still, which takes longer to draw.

    The empty widget hides the still. Saving removes both widgets, and so reveals it.
    """
    line = ipywidgets.Box()

    def answer(_line: object, request: Json, _buffers: object) -> None:
        try:
            reply, data = explorer.answer(request)
        except KeyboardInterrupt:  # With no reply, the painter would wait for ever.
            reply, data = {"id": request["id"], "isInterrupted": True}, b""
        line.send(reply, [data])

    line.on_msg(answer)
    reply, data = explorer.opening()
    painter = Painter(line=line, opening={"spec": explorer.spec(), "reply": reply, "data": data})
    _close_when_rerun(painter, line)
    display(_view_of(painter), metadata={MARK: {}}, raw=True)
    sys.stdout.flush()  # This waits until the view is on its way.
    picture, metadata = explorer.figure(STILL)._repr_mimebundle_()
    picture |= _view_of(line) | {"text/plain": repr(explorer)}
    display(picture, metadata=metadata | {MARK: {}}, raw=True)


def _view_of(widget: Any) -> Json:
    return {WIDGET_VIEW: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}


def _close_when_rerun(*widgets: Any) -> None:
    """Running a cell again clears its output, but its widgets would live on unseen."""
    shell: Any = get_ipython()
    request = getattr(shell, "parent_header", {})
    if (cell_id := request.get("metadata", {}).get("cellId")) is None:
        return

    def close_if_mine(info: Any) -> None:
        if info.cell_id == cell_id:
            for widget in widgets:
                widget.close()
                widget.layout.close()
            # A new list, because IPython is looping over the old one.
            callbacks = shell.events.callbacks
            callbacks["pre_run_cell"] = [
                f for f in callbacks["pre_run_cell"] if f is not close_if_mine
            ]

    shell.events.register("pre_run_cell", close_if_mine)
