"""Following the jobs that Hydra's submitit launcher sends to Slurm, or to local processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

from rgbz.commands.jobs import Ending, JobFailed
from rgbz.commands.overrides import as_mapping

_SECONDS_BETWEEN_LOOKS = 1  # at result files; submitit asks Slurm itself far less often


@contextmanager
def following(record: Callable[[Ending], None]) -> Iterator[None]:
    """Have `record` hear of each job as it ends.

    The launcher by itself waits in silence, and gives up on the rest at the first job that was
    killed. Hydra takes no subclass of it, so the waiting is done where the jobs are submitted.
    """
    if find_spec("submitit") is None:
        yield
        return
    import submitit

    submit = submitit.AutoExecutor.map_array

    def submit_and_follow(executor: Any, task: Any, *columns: Any) -> list[Any]:
        jobs = submit(executor, task, *columns)
        overrides, _, numbers, *_ = columns
        for number, job in zip(numbers, jobs, strict=True):
            print(
                f"Job {number} is {job.job_id}. Its output goes to {job.paths.stdout}", flush=True
            )
        for count, job in enumerate(
            submitit.helpers.as_completed(jobs, poll_frequency=_SECONDS_BETWEEN_LOOKS), 1
        ):
            at = jobs.index(job)
            ending = _ending(job, numbers[at], overrides[at])
            how = "failed" if ending.failure else "finished"
            print(f"Job {ending.number} {how}; {len(jobs) - count} to go.", flush=True)
            record(ending)
        return []  # nothing is left for the launcher to wait for

    with patch.object(submitit.AutoExecutor, "map_array", submit_and_follow):
        yield


def _ending(job: Any, number: int, overrides: list[str]) -> Ending:
    named = as_mapping([each for each in overrides if not each.lstrip("+").startswith("hydra")])
    try:
        _ = job.results()[0].return_value
    except JobFailed as failed:
        return failed.args[0]
    except RuntimeError:  # how submitit says that a job left no result
        return Ending(
            number,
            named,
            f"error: Job {number} was stopped, as when time or memory runs out: see "
            f"{job.paths.stderr}. The same command resumes it.",
        )
    return Ending(number, named)
