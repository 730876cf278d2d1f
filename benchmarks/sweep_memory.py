"""A process's memory through a sweep of tiny jobs: `python -m benchmarks.sweep_memory JOBS`."""

import contextlib
import io
import os
import resource
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from rgbz.cli import main
from rgbz.training.run_folder import RunFolder
from tests import miniature

if __name__ == "__main__":
    jobs, peaks, finish = int(sys.argv[1]), [], RunFolder.finish

    def noting(folder, info):
        finish(folder, info)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9)

    os.environ["WANDB_MODE"] = "offline"
    small = ["recipe.width=16", "trainer.max_steps=2", "trainer.validations=1", "logger=wandb"]
    with (
        tempfile.TemporaryDirectory() as out,
        patch.object(RunFolder, "finish", noting),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        named = [f"data.real.path={miniature.write_set(Path(out) / 'set')}", f"out={out}/runs"]
        main(["train", "-m", *miniature.QUICK, *small, *named, f"seed=range({jobs})"])
    for job in sorted({1, 2, *range(5, jobs, 5), jobs}):
        print(f"After job {job}: {peaks[job - 1]:.3f} GB at most")
