"""A command's results as plain data, and as one HTML file that fetches nothing."""

import hashlib
import io
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import jinja2
import numpy as np
from PIL import Image

from rgbz.files import write_text

Row = dict[str, Any]
MARKS = {1: "▲ ", -1: "▼ ", 0: ""}  # by the sign of a change


@dataclass(frozen=True)
class Table:
    """`rows` are for CSV files and dashboards. The page shows `shown` instead, if it is given.

    A cell's second line is set small, and a cell that starts with one of `MARKS` is coloured.
    `heat` shades counts by their share of the row.
    """

    name: str
    title: str
    caption: str
    rows: list[Row]
    shown: list[Row] | None = None
    heat: bool = False
    folded: bool = False


@dataclass(frozen=True)
class Picture:
    """A plot as PNG or, if `photos` is set, a JPEG in which the user's own images can be seen."""

    name: str
    title: str
    caption: str
    data: bytes
    photos: bool = False
    folded: bool = False

    @classmethod
    def of_photos(
        cls, name: str, title: str, caption: str, pixels: np.ndarray, folded: bool = False
    ) -> Self:
        """From a sheet, uint8 [H, W, 3]."""
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=85)
        return cls(name, title, caption, file.getvalue(), photos=True, folded=folded)

    @property
    def url(self) -> str:
        kind = "jpeg" if self.photos else "png"
        return f"data:image/{kind};base64,{b64encode(self.data).decode('ascii')}"


@dataclass(frozen=True)
class Interactive:
    """Something that a script draws. It appears on the page only, never on a dashboard.

    Attributes:
        script: the body of a JavaScript function of `root`, an empty element, and `data`. It is
            not escaped, so the user's text belongs in `data`.
        data: anything that JSON holds.
    """

    name: str
    title: str
    caption: str
    script: str
    data: Any
    folded: bool = False

    @property
    def source(self) -> str:
        """The script as it stands in the page, straight after its root and its data."""
        return (
            f"((root, data) => {{\n{self.script}\n}})("
            "document.currentScript.previousElementSibling.previousElementSibling, "
            "JSON.parse(document.currentScript.previousElementSibling.textContent));"
        )


Exhibit = Table | Picture | Interactive


@dataclass(frozen=True)
class Finding:
    """`verdict` is shown beside the title. The verdicts "better" and "worse" get a colour."""

    title: str
    sentences: list[str]
    notes: list[str] = field(default_factory=list)
    verdict: str = ""


@dataclass(frozen=True)
class Chapter:
    """Answers first, then the sections that back them. Text in a section is a warning.

    `title` is shown if a page has several chapters. `settings` holds key=value pairs.
    """

    summary: str
    findings: list[Finding]
    sections: Mapping[str, Sequence[Exhibit | str]]
    caveats: list[str] = field(default_factory=list)
    settings: str = ""
    title: str = ""

    @property
    def exhibits(self) -> list[Exhibit]:
        return [e for section in self.sections.values() for e in section if not isinstance(e, str)]


@dataclass(frozen=True)
class Page:
    """`notes` are warnings that hold for all chapters."""

    title: str
    chapters: list[Chapter]
    notes: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[str]:
        """The answers and their caveats, a line each, for the terminal."""
        lines = []
        for chapter in self.chapters:
            lines += [f"{chapter.title}:"] * (len(self.chapters) > 1)
            for finding in chapter.findings:
                lines += [f"{finding.title}:"]
                lines += [f"  {line}" for line in finding.sentences + finding.notes]
            lines += chapter.caveats
        return lines + self.notes

    def exhibits(self) -> Iterator[Exhibit]:
        for chapter in self.chapters:
            yield from chapter.exhibits

    @property
    def tables(self) -> dict[str, list[Row]]:
        """The rows of all the tables of each name."""
        tables: dict[str, list[Row]] = {}
        for exhibit in self.exhibits():
            if isinstance(exhibit, Table):
                tables.setdefault(exhibit.name, []).extend(exhibit.rows)
        return tables

    def pictures(self, photos: bool = False) -> dict[str, bytes]:
        """The plots by name, as PNG; or else the sheets of the user's images, as JPEG."""
        return {
            exhibit.name: exhibit.data
            for exhibit in self.exhibits()
            if isinstance(exhibit, Picture) and exhibit.photos == photos
        }

    def save(self, path: Path) -> None:
        """The browser is told to fetch nothing, and to run no script but the page's own."""
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader("rgbz.draw", "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters["columns"] = lambda rows: list(dict.fromkeys(k for row in rows for k in row))
        pages.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
        digests = [
            b64encode(hashlib.sha256(exhibit.source.encode()).digest()).decode("ascii")
            for exhibit in self.exhibits()
            if isinstance(exhibit, Interactive)
        ]
        write_text(path, pages.get_template("page.html").render(page=self, digests=digests))
