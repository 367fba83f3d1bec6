from contextlib import ExitStack

import scipy.linalg  # noqa: F401  (loads a BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from mscfast.common.blas import single_blas


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def test_holds_that_overlap_keep_one_thread_and_then_restore_the_setting():
    with threadpool_limits(2, user_api="blas"):
        before, first = blas_threads(), ExitStack()
        first.enter_context(single_blas())
        with single_blas():
            first.close()
            assert blas_threads() == [1] * len(before)
        assert blas_threads() == before
