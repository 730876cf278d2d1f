"""A data set's problems in words."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rgbz.files import write_csv, write_text
from rgbz.sample import Problem


def summarise(problems: Iterable[Problem], examples: int = 0) -> list[str]:
    """A line for each kind with its count, each followed by the first `examples` of that kind."""
    by_kind = defaultdict(list)
    for problem in problems:
        by_kind[problem.kind].append(problem)
    lines = []
    for kind, alike in by_kind.items():
        lines.append(f"{kind}: {len(alike):,}")
        lines += [f"  {_worded(problem)}" for problem in alike[:examples]]
        if 0 < examples < len(alike):
            lines.append(f"  and {len(alike) - examples:,} more")
    return lines


def printable(text: object) -> str:
    """An archive from another system can leave file names that are not valid Unicode."""
    return str(text).encode(errors="backslashreplace").decode()


def write_problems(path: Path, problems: Iterable[Problem]) -> None:
    """A CSV with a row for each."""
    rows = [
        {"file": printable(p.file), "problem": p.kind, "detail": printable(p.detail)}
        for p in problems
    ]
    if rows:
        write_csv(path, rows)
    else:
        write_text(path, "file,problem,detail\n")


def _worded(problem: Problem) -> str:
    if str(problem.file) in problem.detail or problem.detail.startswith(problem.file.name):
        return problem.detail
    return f"{problem.file}: {problem.detail}" if problem.detail else str(problem.file)
