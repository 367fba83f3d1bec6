"""How large a picture may be, and how many large ones may be in memory at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_MEGAPIXELS = 250
BYTES_PER_PIXEL = 30
"""A bound on the memory that decoding and measuring a picture take."""

_SMALL_PIXELS = 4_000_000


def available_memory() -> int:
    """Return the bytes free for this process: the machine's, or its container's or batch job's limit."""
    import psutil

    limits = [psutil.virtual_memory().available]
    membership = Path("/proc/self/cgroup")
    if membership.exists():
        group = Path(membership.read_text().strip().rpartition(":")[2].lstrip("/"))
        files = (Path("/sys/fs/cgroup", folder, "memory.max") for folder in (group, *group.parents))
        limits += [
            int(text) for file in files if file.exists() and (text := file.read_text().strip()).isdigit()
        ]
    return min(limits)


class MemoryGate:
    """Lets large pictures in while their needs fit the memory that was free; one alone always gets in."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._reserved = 0
        self._budget = 0

    @contextmanager
    def admit(self, pixels: int) -> Iterator[None]:
        """Wait until there is room for a picture of this size."""
        if pixels <= _SMALL_PIXELS:
            yield
            return
        need = pixels * BYTES_PER_PIXEL
        with self._changed:
            self._changed.wait_for(lambda: not self._reserved or self._reserved + need <= self._budget)
            if not self._reserved:
                self._budget = available_memory() * 4 // 5
            self._reserved += need
        try:
            yield
        finally:
            with self._changed:
                self._reserved -= need
                self._changed.notify_all()


memory_gate = MemoryGate()
"""The gate of this process, shared by its threads whichever executor started them."""
