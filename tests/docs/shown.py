"""The shell commands that the README, the manual and `--help` show."""

import re
import shlex
from pathlib import Path
from string import Template

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    file.relative_to(ROOT).as_posix()
    for pattern in ("README.md", "docs/*.md", "conf/*.yaml")
    for file in ROOT.glob(pattern)
)


def commands(page):
    """Each on one line, in order, with the page's own shell variables filled in."""
    text = (ROOT / page).read_text(encoding="utf-8")
    if page.endswith(".yaml"):
        return re.findall(r"(?m)^#   (rgbz .*)", text)
    script = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", text)).replace("\\\n", " ")
    variables, found = {}, []
    for line in script.splitlines():
        line = Template(re.sub(r"(^|\s+)#.*", "", line)).substitute(variables)
        if assigned := re.fullmatch(r'(\w+)="(.*)"', line):
            variables[assigned[1]] = shlex.join(shlex.split(assigned[2]))
        elif line:
            found.append(line)
    return found
