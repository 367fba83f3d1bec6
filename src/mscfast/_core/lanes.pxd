"""Vectors of floats, and scratch memory laid out for them."""

from libc.stdint cimport uintptr_t


cdef extern from "lanes.h" nogil:
    enum:
        LANES

    ctypedef struct lanes:
        pass

    lanes lanes_load(const float* source)
    void lanes_store(float* target, lanes values)
    lanes lanes_fill(float value)
    lanes lanes_madd(lanes a, lanes b, lanes c)


cdef enum:
    CACHE_LINE = 64


cdef inline void* line_start(void* memory) noexcept nogil:
    """Return the first cache line that starts within a block, which needs CACHE_LINE bytes to spare."""
    return <char*>memory + (CACHE_LINE - <uintptr_t>memory % CACHE_LINE) % CACHE_LINE
