"""Changing a library's process-wide setting from threads that overlap."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Generic, TypeVar

_Value = TypeVar("_Value", bound=Hashable)


class ProcessSetting(Generic[_Value]):
    """Enters ``change(value)`` once for each value, and undoes them all when the last thread is done."""

    def __init__(self, change: Callable[[_Value], AbstractContextManager[object]]) -> None:
        self._change = change
        self._lock = threading.Lock()
        self._undo = ExitStack()
        self._values: set[_Value] = set()
        self._holders = 0

    @contextmanager
    def held(self, value: _Value) -> Iterator[None]:
        """Keep the setting changed for as long as this context lasts."""
        with self._lock:
            if value not in self._values:
                self._undo.enter_context(self._change(value))
                self._values.add(value)
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._values.clear()
                    self._undo.close()
