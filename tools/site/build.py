"""Gather the lessons, the home page, the scripts and Python, and hand them to Sphinx."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from string import Template
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode

from course_utils.explorer.bundle import bundle, read
from tools.site.files import ROOT, BuildError, fingerprint, write_named_by_contents
from tools.site.lessons import adapt, code_cells, has_explorer, storage_keys
from tools.site.runtime import write_runtime

PAGE = Path(__file__).with_name("page")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
TITLE = "Gradient descent, AdaGrad and RMSProp"
MANIFEST = ".built-files"
SPHINX = {
    "project": TITLE,
    "extensions": ["myst_nb", "tools.site.maths"],
    "nb_execution_mode": "off",
    "myst_enable_extensions": ["attrs_block", "dollarmath"],
    "myst_dmath_double_inline": True,
    "myst_heading_anchors": 3,
    "myst_heading_slug_func": "tools.site.files.anchor",
    "smartquotes": False,
    "html_theme": "furo",
    "html_title": TITLE,
    "html_math_renderer": "mathml",
    "html_static_path": ["static"],
    "html_css_files": ["painter.css", "site.css"],
    "html_favicon": str(PAGE / "icon.svg"),
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_use_index": False,
}


def find_repository() -> str | None:
    """OWNER/REPO on GitHub, from pyproject.toml or else from GitHub Actions."""
    if (address := PROJECT.get("urls", {}).get("Repository")) is None:
        return os.environ.get("GITHUB_REPOSITORY") or None
    if found := re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?", address):
        return found[1]
    raise BuildError(f"Repository must look like https://github.com/OWNER/REPO, not {address}")


def build(lessons: list[Path], output: Path, repository: str | None = None) -> None:
    """Nothing in `output` changes until the whole site is ready."""
    if output.exists() and any(output.iterdir()) and not (output / MANIFEST).exists():
        raise BuildError(f"{output} holds other files. Choose a new or an empty folder.")
    with tempfile.TemporaryDirectory() as scratch:
        source, pages = Path(scratch, "source"), Path(scratch, "pages")
        (source / "static").mkdir(parents=True)
        runtime = write_runtime(source / "static")
        exercises = _write_lessons(lessons, source, repository)
        _write_home(lessons, source, repository)
        script = _write_scripts(source / "static", {"runtime": runtime, "exercises": exercises})
        _render(source, pages, script)
        publish(pages, output)


def _write_lessons(lessons: list[Path], source: Path, repository: str | None) -> dict[str, object]:
    """Returns the keys of each page's exercises."""
    exercises: dict[str, object] = {}
    seen: Counter[str] = Counter()
    for lesson in lessons:
        print(f"Preparing {lesson.name}", flush=True)
        notebook = nbformat.read(lesson, 4)
        keys = storage_keys(notebook, lesson.stem, seen)
        exercises[f"{lesson.stem}.html"] = [key for key in keys if key.startswith("answer/")]
        copy = write_named_by_contents(source / "static", lesson.name, lesson.read_bytes())
        about = {
            "notebook": {"name": lesson.name, "address": f"_static/{quote(copy.name)}"},
            "binder": repository and _on_binder(repository, lesson),
        }
        adapt(notebook, keys, about, source / "static")
        nbformat.write(notebook, source / lesson.name)
    return exercises


def _write_home(lessons: list[Path], source: Path, repository: str | None) -> None:
    """page/home.md, around the first lesson's first explorer."""
    text = Template((PAGE / "home.md").read_text(encoding="utf-8")).substitute(
        title=TITLE,
        first=lessons[0].name,
        contents="\n".join(lesson.stem for lesson in lessons),
        install=f"git+https://github.com/{repository}" if repository else ".",
        where=f"The notebooks are [on GitHub](https://github.com/{repository}), and "
        f"[Binder]({_on_binder(repository, lessons[0])}) opens them with nothing to install. "
        "On your own computer"
        if repository
        else "In a copy of the course's repository",
    )
    above, below = map(nbformat.v4.new_markdown_cell, text.split("<!-- the race -->"))
    race = _first_explorer(nbformat.read(lessons[0], 4))
    notebook = nbformat.v4.new_notebook(cells=[above, *race, below])
    adapt(notebook, storage_keys(notebook, "index", Counter()), {}, source / "static")
    nbformat.write(notebook, source / "index.ipynb")


def _first_explorer(notebook: NotebookNode) -> list[NotebookNode]:
    """Its cell and those before it, with nothing showing but the picture."""
    cells = code_cells(notebook)
    for i, cell in enumerate(cells):
        if has_explorer(cell):
            cell.metadata["tags"] = ["remove-input"]
            return cells[: i + 1]
        cell.metadata["tags"] = ["remove-cell"]
    return []


def _on_binder(repository: str, lesson: Path) -> str:
    path = quote(f"lab/tree/notebooks/{lesson.name}")
    return f"https://mybinder.org/v2/gh/{repository}/HEAD?urlpath={path}"


def _write_scripts(static: Path, course: dict[str, object]) -> str:
    """Returns the address of the first. Their folder's name changes whenever any of them does."""
    scripts = {file.name: file.read_text(encoding="utf-8") for file in sorted(PAGE.glob("*.js"))}
    scripts["painter.js"] = bundle()
    scripts["course.js"] = f"export default {json.dumps(course)};\n"
    folder = static / f"page-{fingerprint(json.dumps(scripts).encode())}"
    folder.mkdir()
    for name, text in scripts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return f"{folder.name}/main.js"


def _render(source: Path, pages: Path, script: str) -> None:
    settings = SPHINX | {"html_js_files": [(script, {"type": "module"})]}
    conf = "".join(f"{name} = {value!r}\n" for name, value in settings.items())
    (source / "conf.py").write_text(conf, encoding="utf-8")
    (source / "static" / "painter.css").write_text(read("style.css"), encoding="utf-8")
    shutil.copy(PAGE / "site.css", source / "static")
    # A warning is a broken link or a formula that could not be read, so it fails the build.
    options = ["--quiet", "--fail-on-warning", "--doctree-dir", str(pages.with_name("doctrees"))]
    if subprocess.call([sys.executable, "-m", "sphinx", *options, source, pages], cwd=ROOT):
        raise BuildError("Sphinx found a fault in a lesson. The reason is above.")


def publish(pages: Path, output: Path) -> None:
    """Replace the files of an earlier build, and leave any others alone."""
    output.mkdir(parents=True, exist_ok=True)
    manifest = output / MANIFEST
    earlier = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
    for name in set(earlier) & set(_files(output)):
        (output / name).unlink()
    manifest.write_text("\n".join(_files(pages)), encoding="utf-8")
    shutil.copytree(pages, output, dirs_exist_ok=True)


def _files(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
