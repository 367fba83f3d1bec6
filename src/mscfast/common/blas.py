"""Holding BLAS to one thread, which keeps pools from oversubscribing and sums the same at any CPU count."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from mscfast.common.process_setting import ProcessSetting

_one_thread = ProcessSetting[Any](lambda libraries: libraries.limit(limits=1))


@lru_cache(maxsize=1)
def _libraries(_modules_loaded: int) -> Any:
    """Look for them again only after an import, since looking takes milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def single_blas() -> AbstractContextManager[None]:
    """Hold the BLAS libraries loaded so far to one thread. Threads may overlap in this."""
    return _one_thread.held(_libraries(len(sys.modules)))
