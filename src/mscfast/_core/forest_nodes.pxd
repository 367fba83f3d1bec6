# How a tree is stored: an array of nodes with the root first, and the two children of a split side by side.

from libc.stdint cimport uint32_t


cdef struct Node:
    double number  # a split's threshold, or a leaf's prediction
    uint32_t column  # 0 in a leaf
    uint32_t left  # the child for values up to the threshold, counted from the tree's root; 0 in a leaf


cdef inline Py_ssize_t first_above(const double* ascending, Py_ssize_t count, double value) noexcept nogil:
    """Return the position of the first entry above `value`, or the last position."""
    cdef Py_ssize_t low = 0, half
    while count > 1:
        half = count >> 1
        low += half if ascending[low + half - 1] <= value else 0
        count -= half
    return low
