import hashlib
import json
import re
from base64 import b64encode
from html import unescape

from rgbz.draw.page import Chapter, Interactive, Page, Table


def saved(tmp_path, **sections):
    Page("a page", [Chapter("", [], sections)]).save(tmp_path / "page.html")
    return (tmp_path / "page.html").read_text("utf-8")


def test_only_the_pages_own_script_may_run_and_its_data_cannot_end_it(tmp_path):
    data = {"name": "</script><script>alert(1)</script><!-- é"}
    html = saved(tmp_path, Map=[Interactive("map", "", "", "root.append(1 < 2);", data)])
    held, script = re.findall(r"<script[^>]*>(.*?)</script>", html, re.DOTALL)
    assert json.loads(held) == data
    assert "root.append(1 < 2);" in script
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert f"; script-src 'sha256-{digest}'\">" in unescape(html)


def test_a_page_without_scripts_allows_none_and_drops_empty_sections(tmp_path):
    html = saved(tmp_path, Full=[Table("t", "", "", [{"a": 1}, {"b": None}])], Hollow=[])
    assert "default-src 'none'" in html
    assert "script" not in html
    assert "Full" in html
    assert "Hollow" not in html
