"""Long runs: units of work on threads, an executor or a cluster, each saved as it finishes."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from mscfast.common.blas import single_blas
from mscfast.common.checkpoint import Checkpoint
from mscfast.common.errors import InputError, import_extra
from mscfast.common.threads import as_worker, stop_with, worker_count

Progress: TypeAlias = Callable[[int, int], None]

EXECUTOR_WORKERS = 128
"""How many workers to keep busy on someone else's executor, unless ``workers`` says."""

_Unit = TypeVar("_Unit")


def _perform(work: Callable[[_Unit], object], unit: _Unit) -> object:
    with as_worker(), single_blas():
        return work(unit)


@contextmanager
def _pool(executor: Executor | None, workers: int | None) -> Iterator[tuple[Executor, int]]:
    """Yield the executor to use, and how many units may be in flight on it."""
    if executor is not None:
        yield executor, 2 * (EXECUTOR_WORKERS if workers is None else worker_count(workers))
        return
    count = worker_count(workers)
    ended = threading.Event()
    threads = ThreadPoolExecutor(count, initializer=stop_with, initargs=(ended,))
    try:
        with single_blas():
            yield threads, 2 * count
    finally:
        ended.set()
        threads.shutdown(wait=False)  # Ctrl-C does not wait for a long unit


def run_units(
    work: Callable[[_Unit], object],
    units: Sequence[_Unit],
    checkpoint: Checkpoint,
    *,
    key: Callable[[_Unit], str] = str,
    stamp: Callable[[_Unit], str] = lambda _unit: "",
    is_final: Callable[[Any], bool] = lambda _result: True,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Iterator[Any]:
    """Do the units that the checkpoint lacks, then return an iterator over all results, in the units' order.

    Parameters
    ----------
    work
        Turns a unit into JSON values or arrays. Results always come back through the checkpoint, arrays as
        lists, so that a resumed run equals a straight one. For other processes it must pickle.
    units
        The arguments of ``work``.
    checkpoint
        From `open_checkpoint`. Read the results while it is open.
    key, stamp
        A unit's distinct name, and a text that changes when its input does.
    is_final
        False for a result that the next run should try again.
    workers, executor
        The number of threads, or any executor and the number of its workers to keep busy.
    progress
        Called with the units done and their total.
    """
    stamped = ((unit, stamp(unit)) for unit in units)
    to_do = [(unit, mark) for unit, mark in stamped if not checkpoint.has(key(unit), mark)]
    to_do.reverse()
    running: dict[Future[object], tuple[_Unit, str]] = {}

    def save_finished(timeout: float) -> None:
        finished = wait(running, timeout, FIRST_COMPLETED).done
        for future in sorted(finished, key=lambda future: future.exception() is not None):  # failures last
            unit, mark = running.pop(future)
            result = future.result()
            checkpoint.put(key(unit), mark if is_final(result) else None, result)

    with _pool(executor, workers) as (pool, in_flight):
        try:
            while True:
                if progress:
                    progress(len(units) - len(to_do) - len(running), len(units))
                while to_do and len(running) < in_flight:
                    running[pool.submit(_perform, work, to_do[-1][0])] = to_do[-1]
                    to_do.pop()
                if not running:
                    break
                save_finished(timeout=0.5)  # on Windows, only a wait that ends lets Ctrl-C through
        finally:
            for future in running:
                future.cancel()
    return (checkpoint.get(key(unit)) for unit in units)


@contextmanager
def cluster_executor(address: str | None) -> Iterator[Executor | None]:
    """Yield an executor on the Dask scheduler at ``address``, or None if there is no address."""
    if address is None:
        yield None
        return
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)
