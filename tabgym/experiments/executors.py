"""Run jobs here, on several cores, or on a Dask cluster, yielding results as they finish."""

import itertools
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from typing import Any, TypeVar

T = TypeVar("T")
WORKER_WAIT_SECONDS = 60


def on_cores(jobs: Iterable[Callable[[], T]], cores: int) -> Generator[T, None, None]:
    """Use so many processes, or this one if `cores` is 1."""
    if cores == 1:
        yield from (job() for job in jobs)
        return
    from joblib import Parallel, delayed

    parallel = Parallel(cores, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    yield from parallel(delayed(job)() for job in jobs)


def on_cluster(jobs: Iterable[Callable[[], T]], client: Any) -> Generator[T, None, None]:
    """Use a Dask client, or a scheduler's address. Dask repeats the jobs of a worker that dies."""
    try:
        import distributed
    except ImportError:
        raise ValueError('running on Dask needs the extra: pip install ".[dask]"') from None

    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(distributed.Client(client, set_as_default=False))
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        waiting, running = iter(jobs), set[Any]()
        stack.callback(lambda: client.cancel(list(running)))
        finished = distributed.as_completed(loop=client.loop)
        while True:
            # A window of jobs, so that results never pile up on the workers.
            room = 4 * max(1, sum(client.nthreads().values())) - len(running)
            for job in itertools.islice(waiting, max(room, 0)):
                running.add(future := client.submit(_call, job, pure=False))
                finished.add(future)
            if not running:
                return
            running.remove(future := next(finished))
            yield future.result()


def _call(job: Callable[[], T]) -> T:
    return job()
