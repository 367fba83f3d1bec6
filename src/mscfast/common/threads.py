"""Threads: one pool per call, at the outermost level only.

A cached pool would hang in a forked child, and OpenMP makes wheels clash on macOS.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from mscfast.common.checks import whole_number
from mscfast.common.resources import usable_cpus

MAX_WORKERS = 4096

_Result = TypeVar("_Result")
_thread = threading.local()


def worker_count(workers: int | None) -> int:
    """Return how many threads to use. ``None`` is every CPU this process may use; inside a pool it is one."""
    if workers is not None:
        workers = whole_number("workers", workers, high=MAX_WORKERS)
    if getattr(_thread, "is_worker", False):
        return 1
    if workers is not None:
        return workers
    return usable_cpus()


@contextmanager
def as_worker() -> Iterator[None]:
    """Mark this thread as one of many, so that what it calls starts no threads of its own."""
    before = getattr(_thread, "is_worker", False)
    _thread.is_worker = True
    try:
        yield
    finally:
        _thread.is_worker = before


def stop_with(event: threading.Event) -> None:
    """Make `check_stopped`, and so `map_chunks`, end this thread's work once the event is set."""
    _thread.stop = event


def check_stopped() -> None:
    """Raise if the run that this thread works for has ended. Only the main thread sees Ctrl-C by itself."""
    if hasattr(_thread, "stop") and _thread.stop.is_set():
        raise CancelledError


def map_chunks(
    work: Callable[[int, int], _Result], total: int, chunk: int, workers: int | None
) -> list[_Result]:
    """Call ``work(start, stop)`` over ``0..total`` in steps of ``chunk``, and return the results in order.

    A chunk should take 10 to 100 ms: Ctrl-C is answered between chunks.
    """
    check_stopped()
    chunk = max(1, chunk)
    starts = range(0, total, chunk)
    count = min(worker_count(workers), len(starts))
    if count <= 1:
        return [work(start, min(start + chunk, total)) for start in starts]

    results: dict[int, _Result] = {}
    pending = iter(starts)
    taking = threading.Lock()
    stopped = threading.Event()

    def drain() -> None:
        with as_worker():
            try:
                while not stopped.is_set():
                    with taking:
                        start = next(pending, None)
                    if start is None:
                        return
                    results[start] = work(start, min(start + chunk, total))
            finally:
                stopped.set()

    # The caller works too: it starts at once, and no thread is woken between chunks.
    with ThreadPoolExecutor(count - 1) as pool:
        helpers = [pool.submit(drain) for _ in range(count - 1)]
        drain()
    for helper in helpers:
        helper.result()
    return [results[start] for start in starts]
