"""Running a campaign's files on the workers of a dask.distributed scheduler."""

import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

from hsiviewer.analysis.batch.job import Job
from hsiviewer.analysis.batch.receipt import Outcome, failure
from hsiviewer.errors import InputError
from hsiviewer.work import Work

CONNECT_SECONDS = 10
POLL_SECONDS = 0.1


def run_on_cluster(address: str, job: Job, folders: Mapping[Path, Path], work: Work) -> Iterator[Outcome]:
    """In the order of finishing. The scheduler gives a dead worker's file to another."""
    with _connected(address) as client:
        files = {
            client.submit(_run_on_worker, job, file.absolute(), folder.absolute(), pure=False): file
            for file, folder in folders.items()
        }
        while files:
            time.sleep(POLL_SECONDS)  # dask's own waits would not notice a cancel
            for future in [future for future in files if future.done()]:
                file = files.pop(future)
                yield _outcome(future, file, folders[file])
            work.report(1 - len(files) / len(folders))


class _Released(threading.Event):
    """Counts as set once nobody waits for this worker's task, as when its batch is cancelled or killed."""

    def __init__(self) -> None:
        from distributed import get_worker

        super().__init__()
        worker = get_worker()
        self._task = worker.state.tasks[worker.get_current_task()]

    def is_set(self) -> bool:
        return bool(self._task.state == "cancelled")


def _run_on_worker(job: Job, file: Path, folder: Path) -> Outcome:
    return job.run(file, folder, Work(cancel=_Released()))


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs dask; install it with `pip install 'hsiviewer[dask]'`.") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No dask scheduler answers at {address}; start one, or give its address as tcp://HOST:PORT."
        ) from None


def _outcome(future: Any, file: Path, folder: Path) -> Outcome:
    from distributed import KilledWorker

    try:
        outcome: Outcome = future.result()
        return replace(outcome, file=file, folder=folder)
    except KilledWorker:
        cause = "Each worker that tried it died; give the workers more memory, and run the batch again."
    except CancelledError:
        cause = "The scheduler dropped it or went away; run the batch again to resume."
    except Exception as error:
        return failure(file, folder, error)
    return Outcome(file, folder, "failed", message=cause)
