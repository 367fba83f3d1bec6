# How a tree is stored: an array of nodes with the root first, and the two children of a split side by side.

from libc.stdint cimport uint32_t, uint64_t


cdef struct Node:
    double number  # a split's threshold, or a leaf's prediction
    uint32_t column  # in a leaf, one past the table's last
    uint32_t to_left  # how many nodes further on the child for values up to the threshold is; 0 in a leaf


cdef inline Py_ssize_t first_above(const double* ascending, Py_ssize_t count, double value) noexcept nogil:
    """Return the position of the first entry above `value`. The last entry is not read, and counts as one."""
    cdef Py_ssize_t low = 0, half
    while count > 1:
        half = count >> 1
        low += half & -<Py_ssize_t>(ascending[low + half - 1] <= value)
        count -= half
    return low


cdef inline uint32_t count_bits(uint64_t word) noexcept nogil:
    """Count the ones. Compilers know this form, and use the instruction where there is one."""
    word -= (word >> 1) & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL)
    return <uint32_t>((((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56)
