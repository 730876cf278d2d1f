"""From class names as they were typed to the classes of a data set."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Mapping

from rgbz.errors import UserError
from rgbz.formats.reading import Entry, Reading
from rgbz.formats.shapes import UNNAMED


def class_key(name: str) -> str:
    """The same for names that differ only in case, spacing or how accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def final_names(entries: list[Entry], reading: Reading) -> dict[str, str]:
    """The class of each name in the files, in the classes' order: as declared, then by alphabet."""
    uses: Counter[str] = Counter()
    for entry in entries:
        for shape in entry.shapes:
            if not shape.name.strip():
                kind = f"object without a class, called {UNNAMED}"
                reading.note(entry.file, kind, f"annotation {shape.number}")
                shape.name = UNNAMED
            uses[shape.name] += 1
    declared = [name for name in reading.classes if name.strip()]
    typed = list(dict.fromkeys([*declared, *sorted(uses, key=lambda n: (class_key(n), n))]))
    spellings: dict[str, str] = {}
    for name in sorted(typed, key=lambda name: (-uses[name], name != name.lower())):
        tidy = unicodedata.normalize("NFC", " ".join(name.split()))
        if (kept := spellings.setdefault(class_key(name), tidy)) != tidy:
            reading.note(reading.tree.root, "class spelt two ways, merged", f"{name} is {kept}")
    spellings |= _renamed(spellings, reading.settings.rename or {}, reading)
    return {name: spellings[class_key(name)] for name in typed}


def _renamed(
    spellings: dict[str, str], rename: Mapping[str, str], reading: Reading
) -> dict[str, str]:
    for old, new in rename.items():
        if class_key(old) not in spellings:
            names = sorted(spellings.values())
            close = difflib.get_close_matches(old, names, n=10, cutoff=0)
            raise UserError(
                f"rename has {old}, which is not a class of {reading.settings.path}. It has "
                f"{', '.join(close)}{' and more' if len(names) > len(close) else ''}."
            )
        if not new.strip():
            raise UserError(f"rename gives {old} an empty name.")
    changed = {class_key(old): new.strip() for old, new in rename.items()}
    wanted = {class_key(new): new for new in changed.values()}
    return {key: wanted.get(class_key(changed.get(key, key)), n) for key, n in spellings.items()}
