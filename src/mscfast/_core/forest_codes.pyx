"""Rank-code the columns of a table."""

import numpy as np

from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef union Single:
    float value
    uint32_t bits


cdef inline uint64_t sort_key(float value, Py_ssize_t row) noexcept nogil:
    """Return a word that orders as the value does, with the row in its low half."""
    cdef Single single
    single.value = value + <float>0  # minus zero becomes zero
    return <uint64_t>(single.bits ^ (<uint32_t>(<int32_t>single.bits >> 31) | 0x80000000U)) << 32 | row


def code_columns(const float[:, :] values):
    """Return the codes as columns x rows, the columns' distinct values end to end, and their numbers."""
    cdef Py_ssize_t rows = values.shape[0], columns = values.shape[1], used = 0, row, column
    cdef uint64_t[:, ::1] keys = np.empty((columns, rows), np.uint64)
    cdef uint32_t[:, ::1] codes = np.empty((columns, rows), np.uint32)
    cdef uint32_t[::1] holders = np.empty(rows, np.uint32)  # of each level, a row that has it
    cdef float[::1] levels = np.empty(columns * rows, np.float32)
    cdef Py_ssize_t[::1] counts = np.empty(columns, np.intp)
    cdef uint64_t key, previous
    cdef uint32_t code
    with nogil:
        for column in range(columns):
            for row in range(rows):
                keys[column, row] = sort_key(values[row, column], row)
    np.asarray(keys).sort()  # NumPy's vectorised sort is several times faster than its argsort
    with nogil:
        for column in range(columns):
            code, previous = 0, keys[column, 0]
            for row in range(rows):
                key = keys[column, row]
                code += key >> 32 != previous >> 32
                codes[column, <uint32_t>key] = code
                holders[code] = <uint32_t>key
                previous = key
            counts[column] = code + 1
            for row in range(code + 1):
                levels[used + row] = values[holders[row], column]
            used += code + 1
    return np.asarray(codes), np.asarray(levels[:used]), np.asarray(counts)
