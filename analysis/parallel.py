"""Runs independent jobs on all cores, or on an existing Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from protocols.errors import UserError

T = TypeVar("T")
_CONNECT_S = 5


def run_all(
    function: Callable[..., T], jobs: Sequence[tuple[Any, ...]], scheduler: str | None = None, threads: bool = False
) -> Iterator[T]:
    """`function(*job)` for each job, in order. `threads` suits work that is inside kernels, which free the GIL.

    With `scheduler`, jobs and results travel over the network: pass data, not paths.
    """
    if len(jobs) == 1 and scheduler is None:
        yield function(*jobs[0])
        return
    import joblib

    calls = (joblib.delayed(function)(*job) for job in jobs)
    if scheduler is None:
        workers = max(1, min(len(jobs), joblib.cpu_count()))
        yield from joblib.Parallel(workers, prefer="threads" if threads else None, return_as="generator")(calls)
    else:
        with _cluster(scheduler):
            results = joblib.Parallel(-1, batch_size=1)(calls)
        yield from results


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise UserError('--scheduler needs Dask. In the cuerig folder, run: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=_CONNECT_S)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that `dask scheduler` printed."
        ) from None
    with client, joblib.parallel_config("dask"):
        if not client.nthreads():
            raise UserError(f"The cluster at {address} has no workers. Start one with: dask worker {address}")
        yield
