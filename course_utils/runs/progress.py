"""A progress bar for notebooks, which shows only while something is slow."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from time import perf_counter
from typing import Any, TypeVar

Item = TypeVar("Item")
PATIENCE = 1.0  # seconds


def progress(items: Sequence[Item], description: str = "") -> Iterator[Item]:
    """Loop over the items. In a notebook, a bar shows once that has taken a second."""
    due, bar = perf_counter() + PATIENCE, None
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    with ExitStack() as on_leaving:
        for done, item in enumerate(items):
            if in_notebook and perf_counter() > due:
                bar = bar or on_leaving.enter_context(_bar(len(items), description))
                bar.value, due = done, perf_counter() + 0.1
            yield item


@contextmanager
def _bar(total: int, description: str) -> Iterator[Any]:
    from IPython.display import display
    from ipywidgets import IntProgress

    bar = IntProgress(max=total, description=description, style={"description_width": "initial"})
    # No text form: whether a bar appears depends on the machine, and nbval compares text.
    output = display(bar, exclude=["text/plain"], display_id=True)
    try:
        yield bar
    finally:
        output.update({}, raw=True)
        for widget in (bar.layout, bar.style, bar):
            widget.close()
