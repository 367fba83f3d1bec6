# Bounded integers in bulk, for the bootstrap and the shuffles. Draw k of a stream is a function of k alone,
# so a batch is computed across vector lanes.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from mscfast._core.streams cimport GOLDEN, mix, next_below, open_stream

cdef enum:
    BATCH = 512


cdef inline void draw_batch(
    uint64_t stream, Py_ssize_t first, Py_ssize_t count, uint32_t bound, uint32_t step, uint32_t* out
) noexcept nogil:
    """Write draws `first..first+count` of a stream; draw k is uniform below `bound + step * k`.

    `first` is a multiple of BATCH, and `out` holds BATCH values. Each word of the stream gives two draws,
    its low half first. A half that would bias the result is replaced from a stream of its own.
    """
    cdef uint32_t halves[BATCH]
    cdef uint64_t state = stream + <uint64_t>(first // 2) * GOLDEN, word, product
    cdef uint32_t start = bound + step * <uint32_t>first, limit = start, lowest = 0xFFFFFFFFU
    cdef Py_ssize_t k
    for k in range((count + 1) // 2):
        state += GOLDEN
        word = mix(state)
        memcpy(halves + 2 * k, &word, sizeof(word))  # every platform that we build for is little-endian
    for k in range(count):
        product = <uint64_t>halves[k] * limit
        out[k] = <uint32_t>(product >> 32)
        lowest = min(lowest, <uint32_t>(halves[k] * limit))
        limit += step
    if lowest >= limit:
        return
    for k in range(count):
        limit = start + step * <uint32_t>k
        if <uint32_t>(halves[k] * limit) < limit:
            if <uint32_t>(halves[k] * limit) < <uint32_t>(0U - limit) % limit:
                state = open_stream(stream, first + k)
                out[k] = next_below(&state, limit)
