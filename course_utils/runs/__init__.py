"""One run, many runs, and a fair comparison. Start reading at loop.py."""

from course_utils.runs.loop import minimize
from course_utils.runs.run import Run

__all__ = ["Run", "minimize"]
