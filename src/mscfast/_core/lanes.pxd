"""Vectors of floats and of doubles, as wide as the instruction set allows."""

cdef extern from "lanes.h" nogil:
    enum:
        LANES  # floats in a vector
        DOUBLES  # doubles in a vector

    ctypedef struct lanes:
        pass

    lanes lanes_load(const float* source)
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
