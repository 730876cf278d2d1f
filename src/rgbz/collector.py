"""Keeping Python's collector away from millions of objects that will never be garbage."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext


@contextmanager
def no_collection() -> Iterator[None]:
    """So many new objects, none in a cycle, would have the collector take half the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def set_aside() -> Iterator[None]:
    """Hide what is made here from the collector, until the next call: labels are slow to scan."""
    if gc.get_freeze_count():
        gc.unfreeze()
        gc.collect()  # a sweep's last job is held in Lightning's reference cycles
    with no_collection():
        try:
            yield
        finally:
            gc.freeze()


@contextmanager
def importing_torch() -> Iterator[None]:
    """Scanning torch's modules, as they load and again at exit, is a third of a short command."""
    with nullcontext() if "torch" in sys.modules else set_aside():
        yield
