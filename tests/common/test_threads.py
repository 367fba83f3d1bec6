import pytest
from hypothesis import given
from hypothesis import strategies as st

from mscfast import InputError
from mscfast.common.threads import map_chunks, worker_count


@given(st.integers(0, 200), st.integers(1, 50), st.integers(1, 5))
def test_chunks_cover_the_range_in_order(total, chunk, workers):
    chunks = map_chunks(range, total, chunk, workers)
    assert [index for part in chunks for index in part] == list(range(total))


def test_work_inside_a_pool_gets_one_thread():
    assert map_chunks(lambda start, stop: worker_count(8), 4, 1, 2) == [1] * 4
    assert worker_count(8) == 8


def test_an_error_in_any_chunk_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_chunks(lambda start, stop: 1 / (start - 7), 20, 1, 3)


@pytest.mark.parametrize("workers", [0, -1, 1.5, True, 10**6])
def test_bad_worker_counts_are_refused(workers):
    with pytest.raises(InputError, match="workers"):
        worker_count(workers)
