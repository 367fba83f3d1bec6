"""Long runs: units of work on threads, an executor or a cluster, each saved as it finishes."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar

from mscfast.common.blas import single_blas
from mscfast.common.checkpoint import Checkpoint
from mscfast.common.errors import InputError, listing
from mscfast.common.pools import Pool, open_pool
from mscfast.common.pools import cluster_executor as cluster_executor
from mscfast.common.threads import as_worker

Progress: TypeAlias = Callable[[int, int], None]

_Unit = TypeVar("_Unit")
_Job: TypeAlias = tuple[_Unit, str]  # a unit and its stamp

_DEATH = "its worker died, also with nothing else to do, as happens when memory runs out"


def _perform(work: Callable[[_Unit], object], unit: _Unit) -> object:
    with as_worker(), single_blas():
        return work(unit)


def _work_through(
    jobs: Sequence[_Job[_Unit]],
    work: Callable[[_Unit], object],
    save: Callable[[_Unit, str, object], None],
    pool: Pool,
    in_flight: int,
) -> list[_Job[_Unit]]:
    """Do the jobs and save each result as it arrives. Return those whose worker died."""
    to_do, orphans = deque(jobs), []
    running: dict[Future[object], _Job[_Unit]] = {}
    finished: SimpleQueue[Future[object]] = SimpleQueue()
    try:
        while to_do or running:
            while to_do and len(running) < in_flight:
                future = pool.submit(partial(_perform, work, to_do[0][0]))
                running[future] = to_do.popleft()
                future.add_done_callback(finished.put)
            try:
                future = finished.get(timeout=0.5)  # on Windows, only a wait that ends lets Ctrl-C through
            except Empty:
                pool.watch()
                continue
            job = running.pop(future)
            error = CancelledError() if future.cancelled() else future.exception()
            if error is None:
                save(*job, future.result())
            elif pool.lost_its_worker(error):
                orphans.append(job)
            else:
                raise pool.stopped(error) if isinstance(error, CancelledError | BrokenExecutor) else error
    finally:
        for future in running:
            future.cancel()
    return orphans


def run_units(
    work: Callable[[_Unit], object],
    units: Sequence[_Unit],
    checkpoint: Checkpoint,
    *,
    key: Callable[[_Unit], str] = str,
    stamp: Callable[[_Unit], str] = lambda _unit: "",
    is_final: Callable[[Any], bool] = lambda _result: True,
    lost: Callable[[_Unit, str], object] | None = None,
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
    lost
        Gives the result of a unit that kills its worker, from the unit and a clause that says so. Without
        it such a unit raises `InputError`, once all the others are saved.
    workers, executor
        The number of threads, or any executor and the number of its workers to keep busy.
    progress
        Called with the units done and their total.
    """
    stamped = ((unit, stamp(unit)) for unit in units)
    to_do = [(unit, mark) for unit, mark in stamped if not checkpoint.has(key(unit), mark)]
    done = len(units) - len(to_do)

    def save(unit: _Unit, mark: str | None, result: object) -> None:
        nonlocal done
        checkpoint.put(key(unit), mark if is_final(result) else None, result)
        done += 1
        if progress:
            progress(done, len(units))

    if progress:
        progress(done, len(units))
    with open_pool(executor, workers) as pool:
        orphans = _work_through(to_do, work, save, pool, pool.in_flight)
        # A worker takes all of its units with it, so only one that is tried alone can be blamed.
        killers = [unit for unit, _ in _work_through(orphans, work, save, pool, 1)]
    for unit in killers:
        if lost is None:
            raise InputError(f"Cannot finish the unit of work {listing(map(key, killers))}: {_DEATH}.")
        save(unit, None, lost(unit, _DEATH))
    return (checkpoint.get(key(unit)) for unit in units)
