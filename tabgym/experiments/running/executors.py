"""Run jobs here, on several cores, or on a Dask cluster, yielding results as they finish."""

import itertools
import multiprocessing
import os
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from typing import Any, TypeVar

from tabgym.compiler.availability import warn_once, warning_given
from tabgym.errors import NoCompilerWarning
from tabgym.support.orphans import end_with

T = TypeVar("T")
WORKER_WAIT_SECONDS = 60


def on_cores(jobs: Iterable[Callable[[], T]], cores: int) -> Generator[T, None, None]:
    """Use so many processes, or this one if `cores` is 1 or it is itself a worker."""
    if cores == 1 or _is_worker():
        yield from (job() for job in jobs)
        return
    from joblib import Parallel, delayed

    # The backend is named, since the caller may have set a default that cannot yield results.
    parallel = Parallel(
        cores, backend="loky", return_as="generator_unordered", batch_size=1, max_nbytes=None
    )
    with closing(parallel(delayed(_call_for)(os.getpid(), job) for job in jobs)) as finishing:
        for result, warning in finishing:
            if warning:  # The user gets one, however many workers there are.
                warn_once(warning)
            yield result


def on_cluster(jobs: Iterable[Callable[[], T]], client: Any) -> Generator[T, None, None]:
    """Use a Dask client, or a scheduler's address. Dask repeats the jobs of a worker that dies."""
    try:
        import distributed
    except ImportError:
        raise ValueError('running on Dask needs the extra: pip install ".[dask]"') from None

    with ExitStack() as stack:
        if isinstance(client, str):
            _check_address(client)
            client = stack.enter_context(distributed.Client(client, set_as_default=False))
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        waiting, running = iter(jobs), set[Any]()
        stack.callback(lambda: client.cancel(list(running)))
        finished = distributed.as_completed(loop=client.loop)
        while True:
            # Only a few jobs are out at a time, so that results never pile up on the workers.
            room = 4 * max(1, sum(client.nthreads().values())) - len(running)
            for job in itertools.islice(waiting, max(room, 0)):
                running.add(future := client.submit(_call, job, pure=False))
                finished.add(future)
            if not running:
                return
            running.remove(future := next(finished))
            yield future.result()


def _is_worker() -> bool:
    """A daemon may not start processes, and one of joblib's workers already has its share."""
    from joblib.parallel import get_active_backend

    return multiprocessing.current_process().daemon or bool(get_active_backend()[0].nesting_level)


def _check_address(address: str) -> None:
    """A client that is given a malformed address takes a minute to close."""
    from distributed.comm.addressing import get_address_host_port

    try:
        if not address.startswith("inproc://"):
            get_address_host_port(address)
    except ValueError as error:
        raise ValueError(
            f"{address!r} is not a scheduler's address, such as tcp://HOST:8786: {error}"
        ) from None


def _call_for(parent: int, job: Callable[[], T]) -> tuple[T, str | None]:
    """Run a job in a worker that will not outlive `parent`. Also give its compiler's warning."""
    if os.getpid() != parent:
        end_with(parent)
        warnings.simplefilter("ignore", NoCompilerWarning)
    return job(), warning_given()


def _call(job: Callable[[], T]) -> T:
    return job()
