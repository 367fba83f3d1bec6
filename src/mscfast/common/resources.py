"""How many CPUs and how much memory this process may use: a container, batch job or Dask may grant less."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def _group_numbers(controller: str, *files: str) -> Iterator[list[int]]:
    """Yield the numbers in these files, for each Linux control group over this process that sets them."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):  # version 2 names no controllers
            continue
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such file, or the word "max"
                text = " ".join((_GROUPS / controllers / folder / file).read_text() for file in files)
                if min(numbers := [*map(int, text.split())]) > 0:
                    yield numbers


@cache
def _cpu_quota() -> float:
    shares = [
        *_group_numbers("cpu", "cpu.max"),
        *_group_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return min((math.ceil(time / period) for time, period in shares), default=math.inf)


def usable_cpus() -> int:
    """Return the number of CPUs that this process may run on, or its CPU quota if that is less."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(min(cpus, _cpu_quota()))


@cache
def _group_memory() -> float:
    limits = [*_group_numbers("memory", "memory.max"), *_group_numbers("memory", "memory.limit_in_bytes")]
    return min((limit for [limit] in limits), default=math.inf)


def memory_limit() -> float:
    """Return the bytes at which this process would be killed for its memory, or infinity."""
    with suppress(KeyError, AttributeError, ValueError):  # outside a task of a Dask worker
        worker = sys.modules["distributed"].get_worker()
        return min(_group_memory(), float(worker.memory_manager.memory_limit or math.inf))
    return _group_memory()


def available_memory() -> int:
    """Return the bytes that are free on the machine, or that this process has left of its limit."""
    import psutil

    return int(min(psutil.virtual_memory().available, memory_limit() - psutil.Process().memory_info().rss))
