"""A report as data, and the folder that it becomes: the page, its numbers, its tables and its figures."""

import json
import platform
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import TypeAlias

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from mscfast.common.files import StrPath
from mscfast.common.outputs import check_writable, json_text, whole_file
from mscfast.report.style import figure_style
from mscfast.tables.cells import is_missing, readings
from mscfast.tables.write import frame_rows, write_delimited

FORMAT_VERSION = 1
_PACKAGES = ("mscfast", "numpy", "scipy", "pandas", "scikit-learn", "scikit-optimize", "pillow", "matplotlib")


@dataclass(frozen=True)
class FigureBlock:
    """A figure, saved as ``figures/<name>.svg``. ``draw`` is called under `figure_style`."""

    name: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class TableBlock:
    """A table, saved without its index as ``<name>.csv``. The page shows ``shown``, if given, instead."""

    name: str
    caption: str
    frame: pd.DataFrame
    shown: pd.DataFrame | None = None
    folded: bool = False


@dataclass(frozen=True)
class Preformatted:
    """Text whose columns must stay aligned."""

    text: str


Block: TypeAlias = str | list[str] | FigureBlock | TableBlock | Preformatted
"""A string is a paragraph, and a list of strings a list."""


@dataclass(frozen=True)
class Section:
    """A titled part of the page."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """Everything on a page. All text is plain text.

    ``dropped`` says what was left out and why, ``inputs`` maps each input's name to its SHA-256, ``results``
    goes into ``results.json``, and ``notice`` is a banner, such as one that says the data are simulated.
    """

    title: str
    findings: Sequence[str]
    sections: Sequence[Section]
    methods: Sequence[str]
    citations: Sequence[str]
    settings: Mapping[str, object]
    results: Mapping[str, object]
    dropped: Sequence[str] = ()
    inputs: Mapping[str, str] = field(default_factory=dict)
    notice: str = ""


def _svg(block: FigureBlock) -> bytes:
    buffer = BytesIO()
    with figure_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the viewer's fonts draw the text
        block.draw().savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _numeric_columns(frame: pd.DataFrame) -> list[bool]:
    """Say which columns to align right: numbers, and text such as ``−0.490`` or ``< 0.001``."""
    return [
        all(is_missing(text) or readings(text.lstrip("<> ")) for text in map(_cell, column))
        for column in zip(*frame_rows(frame), strict=True)
    ] or [False] * frame.shape[1]


def _html(report: Report, figures: Mapping[str, bytes], versions: Mapping[str, str]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "cell": _cell,
        "numeric_columns": _numeric_columns,
        "rows": frame_rows,
        "kind": lambda block: type(block).__name__,
    }
    return environment.get_template("page.html").render(
        report=report,
        figures={name: b64encode(svg).decode() for name, svg in figures.items()},
        settings=json.loads(json_text(report.settings)),
        versions=versions,
    )


def _earlier_files(folder: Path) -> set[Path]:
    """Return the figures and tables in a folder that its ``results.json`` lists as part of a report."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        listed = {folder / name for name in json.loads((folder / "results.json").read_bytes())["files"]}
        return listed & {*folder.glob("*.csv"), *folder.glob("figures/*.svg")}
    return set()


def check_report_folder(folder: StrPath, *, inputs: Sequence[StrPath] = ()) -> None:
    """Refuse, before any work, a folder in which the report could not be written."""
    for name in ("report.html", "results.json"):
        check_writable(Path(folder, name), inputs=inputs)


def write_report(report: Report, folder: StrPath, *, inputs: Sequence[StrPath] = ()) -> Path:
    """Write a report's folder, and return the path of its page.

    No file is replaced until all are written. Those of an earlier report that this one lacks are removed.
    """
    folder = Path(folder)
    blocks = [block for section in report.sections for block in section.blocks]
    figures = {block.name: _svg(block) for block in blocks if isinstance(block, FigureBlock)}
    tables = {f"{block.name}.csv": block.frame for block in blocks if isinstance(block, TableBlock)}
    contents = {f"figures/{name}.svg": svg for name, svg in figures.items()}
    versions = {"python": platform.python_version()} | {package: version(package) for package in _PACKAGES}
    results = {
        "format_version": FORMAT_VERSION,
        "title": report.title,
        "notice": report.notice,
        "findings": report.findings,
        "dropped": report.dropped,
        **report.results,
        "settings": report.settings,
        "inputs": report.inputs,
        "versions": versions,
        "files": [*tables, *contents],
    }
    outdated = _earlier_files(folder) - {folder / name for name in (*tables, *contents)}
    contents["results.json"] = json_text(results).encode()
    contents["report.html"] = _html(report, figures, versions).encode()

    with ExitStack() as files:
        for name, content in reversed(contents.items()):  # the page is moved into place last
            files.enter_context(whole_file(folder / name, inputs=inputs)).write_bytes(content)
        for name, frame in tables.items():
            draft = files.enter_context(whole_file(folder / name, inputs=inputs))
            write_delimited(draft, [str(column) for column in frame.columns], frame_rows(frame))
    given = {Path(path).resolve() for path in inputs}
    for path in outdated:
        if path.resolve() not in given:
            path.unlink()
    return folder / "report.html"
