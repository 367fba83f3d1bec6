"""Holding BLAS to one thread, which keeps pools from oversubscribing and sums the same at any CPU count."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=1)
def _libraries(_modules_loaded: int) -> Any:
    """Look for them again only after an import, since looking takes milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Hold:
    """The limit is the whole process's, so it is lifted only when the last thread that wants it is done."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._limits = ExitStack()
        self._holders = 0
        self._held: Any = None

    def take(self) -> None:
        libraries = _libraries(len(sys.modules))
        with self._lock:
            if libraries is not self._held:
                self._limits.enter_context(libraries.limit(limits=1))
                self._held = libraries
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._held = None
                self._limits.close()


_hold = _Hold()


@contextmanager
def single_blas() -> Iterator[None]:
    """Hold the BLAS libraries loaded so far to one thread. Threads may overlap in this."""
    _hold.take()
    try:
        yield
    finally:
        _hold.release()
