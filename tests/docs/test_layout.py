import re

from tests.docs.shown import ROOT


def test_the_architecture_page_lists_just_what_the_package_holds():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    tree = page.partition("src/rgbz/\n")[2].partition("\ntests/")[0]
    listed = [re.split(r"\s{2,}", line.strip())[0] for line in tree.splitlines()]
    held = {path.name + "/" * path.is_dir() for path in (ROOT / "src" / "rgbz").glob("[!_]*")}
    assert set(", ".join(listed).split(", ")) == held - {"py.typed"}
