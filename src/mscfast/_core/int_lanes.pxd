"""Vectors of 32-bit integers, with as many lanes as a vector of floats. No result may overflow."""

from libc.stdint cimport int32_t


cdef extern from "lanes.h" nogil:
    ctypedef struct ints:
        pass

    ints ints_load(const int32_t* source)
    void ints_store(int32_t* target, ints values)
    ints ints_fill(int32_t value)
    ints ints_add(ints a, ints b)
    ints ints_sub(ints a, ints b)
    ints ints_and(ints a, ints b)
    ints ints_mul(ints a, ints b)
    ints ints_shift_down(ints values, int bits)  # keeps the sign
    ints ints_high_half(ints values)  # shifts down by 16
    ints ints_dot_halves(ints a, ints b)  # low × low + high × high, of the signed 16-bit halves
