"""Which scene or sequence each image is from, by its name or by a table."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rgbz.errors import UserError
from rgbz.formats.folders import absolute, fold, stem_of, suffix_of
from rgbz.formats.images import IMAGE_SUFFIXES
from rgbz.formats.label_files import read_table
from rgbz.formats.reading import Entry, Reading

_TABLE = re.compile(r"(.+\.[ct]sv)(?::(.+))?", re.IGNORECASE)
_FILE_HEADING = re.compile("file|name|path|image|img|frame|stem")
_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-f]{32}\.\w+")


def assign_groups(entries: list[Entry], reading: Reading) -> None:
    """Set the entries' groups as `groups` says. An image that it leaves out is noted."""
    rule = reading.settings.groups
    if rule is None:
        _group_augmented_copies(entries)
        return
    if table := _TABLE.fullmatch(rule):
        groups = _from_table(
            entries, _locate(table[1], reading), (table[2] or "group").strip().lower()
        )
    else:
        groups = _from_pattern(entries, rule)
    if not any(groups):
        raise UserError(f"groups={rule} fits none of the images, such as {entries[0].name}.")
    for entry, group in zip(entries, groups, strict=True):
        entry.group = group or None
        if not group:
            reading.note(entry.image, "image in no group, so in one of its own", f"groups={rule}")


def _group_augmented_copies(entries: list[Entry]) -> None:
    """Roboflow's copies of one photo would otherwise leak into a split that we make."""
    matches = [(entry, _ROBOFLOW_COPY.fullmatch(entry.image.name)) for entry in entries]
    copies = [
        (e, f"{e.split or 'all'}/{match[1]}") for e, match in matches if match and not e.group
    ]
    counts = Counter(original for _, original in copies)
    for entry, original in copies:
        if counts[original] > 1:
            entry.group = original


def _from_pattern(entries: list[Entry], rule: str) -> list[str | None]:
    try:
        pattern = re.compile(rule)
    except re.error as error:
        raise UserError(
            f"groups={rule} is neither a regular expression ({error}) nor FILE.csv:COLUMN."
        ) from error
    groups = []
    for entry in entries:
        match = pattern.search(entry.name or "" if "/" in rule else entry.image.name)
        groups.append(match and ("/".join(filter(None, match.groups())) or match[0]))
    return groups


def _locate(stated: str, reading: Reading) -> Path:
    root = reading.tree.root
    for path in (root / stated, absolute(stated), root.parent / stated):
        if path.is_file():
            return path
    raise UserError(f"groups names {stated}, which is neither in {root} nor in {Path.cwd()}.")


def _from_table(entries: list[Entry], file: Path, column: str) -> list[str | None]:
    """Images are looked up in whichever other column names the most of them."""
    rows = read_table(file, column)
    keys = [list(_keys(str(entry.image))) for entry in entries]
    known = {key for own in keys for key in own}
    tables: dict[str, dict[str, set[str]]] = {}
    for row in rows:
        for heading, cell in row.items():
            if heading != column and (key := next((k for k in _keys(cell) if k in known), None)):
                tables.setdefault(heading, {}).setdefault(key, set()).add(row[column])
    # Row numbers look just like frame numbers, so a heading that speaks of files counts first.
    headings = [heading for heading in tables if _FILE_HEADING.search(heading)] or tables
    best = max((tables[heading] for heading in headings), key=len, default={})
    groups = []
    for entry, own in zip(entries, keys, strict=True):
        found = next((best[key] for key in own if key in best), {""})
        if len(found) > 1:
            raise UserError(
                f"{file} puts {entry.name} in several groups: {', '.join(sorted(found)[:5])}. "
                "Give each image one row, with its folders if names repeat."
            )
        groups.append(next(iter(found)) or None)
    return groups


def _keys(path: str) -> Iterator[str]:
    """The ends of a path without its suffix, longest first."""
    path = fold(path)
    parts = (stem_of(path) if suffix_of(path) in IMAGE_SUFFIXES else path).split("/")[-4:]
    # Spreadsheets drop the zeros of 0007.
    parts[-1] = parts[-1].lstrip("0") or "0" if parts[-1].isdecimal() else parts[-1]
    return ("/".join(parts[k:]) for k in range(len(parts)))
