"""Join the painter's modules into one, since a widget can load only a single file."""

import re
from pathlib import Path

PAINTER = Path(__file__).parent / "painter"


def read(name: str) -> str:
    return (PAINTER / name).read_text(encoding="utf-8")


def bundle() -> str:
    """Their order does not matter, because none uses another's names until it is called."""
    names = sorted(path.name for path in PAINTER.glob("*.js") if path.name != "notebook.js")
    return re.sub(r"(?m)^import [^;]*;\n", "", "\n".join(map(read, names)))
