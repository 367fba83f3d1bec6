"""Vectors of floats, as wide as the instruction set allows."""

cdef extern from "lanes.h" nogil:
    enum:
        LANES

    ctypedef struct lanes:
        pass

    lanes lanes_load(const float* source)
    void lanes_store(float* target, lanes values)
    lanes lanes_fill(float value)
    lanes lanes_max(lanes a, lanes b)
    lanes lanes_madd(lanes a, lanes b, lanes c)
