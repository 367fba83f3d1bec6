"""Vectors of floats and of doubles, as wide as the instruction set allows."""

from libc.stdint cimport uint8_t, uintptr_t

cdef extern from "lanes.h" nogil:
    enum:
        LANES  # floats in a vector
        DOUBLES  # doubles in a vector

    ctypedef struct lanes:
        pass

    lanes lanes_load(const float* source)
    lanes lanes_from_bytes(const uint8_t* source)
    void lanes_store(float* target, lanes values)
    lanes lanes_fill(float value)
    lanes lanes_add(lanes a, lanes b)
    lanes lanes_sub(lanes a, lanes b)
    lanes lanes_mul(lanes a, lanes b)
    lanes lanes_max(lanes a, lanes b)
    lanes lanes_madd(lanes a, lanes b, lanes c)  # a × b + c, rounded once wherever the processor can

    ctypedef struct doubles:
        pass

    doubles doubles_load(const double* source)
    void doubles_store(double* target, doubles values)
    doubles doubles_fill(double value)
    doubles doubles_add(doubles a, doubles b)
    doubles doubles_sub(doubles a, doubles b)
    doubles doubles_mul(doubles a, doubles b)
    doubles doubles_madd(doubles a, doubles b, doubles c)

    void fetch_line(const void* address)  # into the cache, ahead of its use

    # Squares of LANES × LANES floats, and of 16 × 16 bytes. Strides count items.
    void transpose_floats(const float* source, Py_ssize_t stride, float* target, Py_ssize_t target_stride)
    void transpose_bytes(const uint8_t* source, Py_ssize_t stride, uint8_t* target, Py_ssize_t target_stride)

cdef enum:
    CACHE_LINE = 64


cdef inline void* on_cache_line(void* memory) noexcept nogil:
    """Return the first start of a cache line in memory that has CACHE_LINE bytes to spare."""
    return <char*>memory + CACHE_LINE - <uintptr_t>memory % CACHE_LINE
