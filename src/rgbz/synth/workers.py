"""Rendering takes to disk in fresh processes, one a core."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

from rgbz.errors import UserError
from rgbz.synth.job import Job, Take

_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
_job: Job


def render_takes(
    job: Job, takes: Sequence[Take], out: Path, workers: int | None = None
) -> Iterator[Take]:
    """Yield each take once it is on disk."""
    workers = min(workers or _cores(), len(takes))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (job,))
    try:
        with _bare_start():
            if job.pictures or job.catalogue.files:
                pool.submit(_check_assets).result()
            running = {pool.submit(_work, take, out): take for take in takes}
        for future in as_completed(running):
            future.result()
            yield running[future]
    except BrokenProcessPool as error:
        raise UserError(
            "A rendering process died, perhaps for lack of memory. What was finished is kept: "
            "run the same command again, with fewer workers if it recurs."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    """Those that this process may use, which under a cluster's scheduler is not all of them."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else min(os.cpu_count() or 1, 61)  # Windows' limit


@contextmanager
def _bare_start() -> Iterator[None]:
    """Processes spawned in this block do not run the caller's script, nor import its torch."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        with patch.dict(os.environ, _ONE_THREAD):
            yield
    finally:
        sys.modules["__main__"] = main


def _start(job: Job) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C and stops the pool
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


# These import what they need, so that the parent, which may fork later, never loads the tracer.


def _check_assets() -> None:
    from rgbz.synth import frames

    frames.check_assets(_job)


def _work(take: Take, out: Path) -> None:
    from rgbz.synth import frames, tracer

    tracer.use_one_thread()
    frames.save_take(_job, take, out)
