"""A table with a place for each of the 2^24 colours, so that a large picture's are converted once each.

A place is R − G, B − G and G. Neighbouring pixels differ mostly in brightness, so their places lie together.
"""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset


cdef enum:
    TINTS = 1 << 16  # pairs of R − G and B − G
    COLORS = 256 * TINTS
    RUN = 1024  # pixels whose places are worked out together


cdef inline void find_places(const uint8_t* rgb, Py_ssize_t count, uint32_t* places) noexcept nogil:
    cdef uint8_t green
    cdef Py_ssize_t i
    for i in range(count):
        green = rgb[3 * i + 1]
        places[i] = <uint8_t>(rgb[3 * i] - green) << 16 | <uint8_t>(rgb[3 * i + 2] - green) << 8 | green


cdef inline Py_ssize_t list_colors(
    const uint8_t* rgb, Py_ssize_t total, uint32_t* table, uint8_t* colors, uint32_t* counts, Py_ssize_t room
) noexcept nogil:
    """Count the pixels in a table of zeros, list up to ``room`` of its colours, and return how many."""
    cdef uint32_t places[RUN]
    cdef uint8_t used[TINTS]
    cdef Py_ssize_t found = 0, run, count, i
    cdef uint32_t tint, green, pixels
    memset(used, 0, sizeof(used))
    for run in range((total + RUN - 1) // RUN):
        count = min(total - run * RUN, <Py_ssize_t>RUN)
        find_places(rgb + 3 * run * RUN, count, places)
        for i in range(count):
            table[places[i]] += 1
            if not used[places[i] >> 8]:
                used[places[i] >> 8] = True
    for tint in range(TINTS):
        for green in range(256 if used[tint] else 0):
            pixels = table[tint << 8 | green]
            if pixels and found < room:
                colors[3 * found] = <uint8_t>((tint >> 8) + green)
                colors[3 * found + 1] = <uint8_t>green
                colors[3 * found + 2] = <uint8_t>(tint + green)
                counts[found] = pixels
                found += 1
    return found


cdef inline void enter_levels(
    const uint8_t* rgb, Py_ssize_t total, const uint8_t* planes, uint32_t* table
) noexcept nogil:
    """Put each colour's levels in three planes at its place in the table."""
    cdef uint32_t place
    cdef Py_ssize_t i
    for i in range(total):
        find_places(rgb + 3 * i, 1, &place)
        table[place] = planes[i] | planes[total + i] << 8 | planes[2 * total + i] << 16


cdef inline void look_up_levels(
    const uint8_t* rgb, Py_ssize_t total, const uint32_t* table, uint8_t* planes
) noexcept nogil:
    """Fill three planes with the levels that the table has for each pixel."""
    cdef uint32_t found[RUN]
    cdef Py_ssize_t run, count, i
    cdef uint8_t* out
    cdef int plane
    for run in range((total + RUN - 1) // RUN):
        count = min(total - run * RUN, <Py_ssize_t>RUN)
        find_places(rgb + 3 * run * RUN, count, found)
        for i in range(count):
            found[i] = table[found[i]]
        for plane in range(3):
            out = planes + plane * total + run * RUN
            for i in range(count):
                out[i] = <uint8_t>(found[i] >> 8 * plane)
