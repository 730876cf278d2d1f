"""Opening label files: within the size limit, and with every failure naming the file."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import defusedxml.ElementTree
from defusedxml import DefusedXmlException

from rgbz.errors import UserError
from rgbz.formats.limits import MAX_LABEL_BYTES


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_LABEL_BYTES:
                raise UserError(
                    f"{path} is over the limit of {MAX_LABEL_BYTES // 1024**3} GB a label file. "
                    "Divide it into several files."
                )
            return file.read()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error


def read_text(path: Path) -> str:
    try:
        return "\n".join(read_bytes(path).decode("utf-8-sig").splitlines())
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank, without the space around them."""
    return [text for line in read_text(path).splitlines() if (text := line.strip())]


def read_table(path: Path, column: str) -> list[dict[str, str]]:
    """The rows under the header that has this column, by lower-case heading, without empty ones."""
    text = read_text(path)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for delimiter in ",;\t|":
        cells = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = (row for row in ([cell.strip() for cell in row] for row in cells) if any(row))
        for row in rows:
            header = [cell.lower().lstrip("#") for cell in row]
            if column in header and len(header) > 1:
                return [dict(zip(header, row + [""] * len(header), strict=False)) for row in rows]
    first = text.strip().partition("\n")[0][:200]
    raise UserError(f"{path} has no column {column}. Its first line is: {first}")


def read_json(path: Path, object_hook: Callable[[dict], Any] | None = None) -> Any:
    try:
        return json.loads(read_bytes(path), object_hook=object_hook)
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (json.JSONDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}. Export it again.") from error


def read_xml(path: Path) -> ElementTree.Element:
    """The root element. A file that declares entities is refused."""
    data = read_bytes(path).lstrip()
    # The plain parser is several times quicker, and safe where nothing can be declared.
    plain = b"<!" not in data and b"\0" not in data
    try:
        return (ElementTree if plain else defusedxml.ElementTree).fromstring(data)
    except DefusedXmlException as error:
        raise UserError(f"{path} declares XML entities, which are never expanded.") from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UserError(f"{path} is not valid XML: {error}. Export it again.") from error


@contextmanager
def expecting(what: str, path: Path) -> Iterator[None]:
    """Turn the errors of picking apart a file that has the wrong structure into one message."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise UserError(f"{path} is not valid {what}: {cause}.") from error


def whole(value: Any) -> int:
    """An id or a count, whether written 7, 7.0 or "7"."""
    if isinstance(value, int):
        return value
    if isinstance(value, str) and value.isdecimal():
        return int(value)
    if not float(value).is_integer():
        raise ValueError(f"{value} is not a whole number")
    return int(float(value))


def identifier(value: Any) -> int | str:
    """An id that may be text. Tools disagree, even within a file, on whether to quote numbers."""
    if isinstance(value, str) and not (value.isdecimal() and value == str(int(value))):
        return value
    return whole(value)
