"""The Fourier transform of a real plane whose side is a power of two, on LANES lines at once.

NumPy's works on at most four, and takes several times as long for the part of the spectrum that rings read.
"""

from libc.math cimport M_PI, cos, sin
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from mscfast._core.lanes cimport (
    LANES, lanes, lanes_add, lanes_fill, lanes_from_bytes, lanes_madd, lanes_mul, lanes_store, lanes_sub,
    transpose_floats,
)

cdef struct Cells:  # a complex number in each lane
    lanes real, imaginary

cdef struct Root:  # of unity
    float real, imaginary


cdef inline Cells cells_of(lanes real, lanes imaginary) noexcept nogil:
    cdef Cells cells
    cells.real, cells.imaginary = real, imaginary
    return cells


cdef inline Cells plus(Cells a, Cells b) noexcept nogil:
    return cells_of(lanes_add(a.real, b.real), lanes_add(a.imaginary, b.imaginary))


cdef inline Cells minus(Cells a, Cells b) noexcept nogil:
    return cells_of(lanes_sub(a.real, b.real), lanes_sub(a.imaginary, b.imaginary))


cdef inline Cells turned(Cells a, const Root* root) noexcept nogil:
    cdef lanes real = lanes_fill(root.real), imaginary = lanes_fill(root.imaginary)
    return cells_of(
        lanes_sub(lanes_mul(a.real, real), lanes_mul(a.imaginary, imaginary)),
        lanes_madd(a.real, imaginary, lanes_mul(a.imaginary, real)),
    )


cdef inline void plan(Py_ssize_t side, Root* roots, Py_ssize_t* place_of) noexcept nogil:
    """Write the roots of unity, and the place where `transform` leaves each frequency: its bits reversed."""
    cdef Py_ssize_t k
    place_of[0] = 0
    for k in range(side):
        roots[k] = Root(<float>cos(2 * M_PI * k / side), <float>-sin(2 * M_PI * k / side))
        place_of[k] = place_of[k // 2] // 2 + k % 2 * (side // 2)


cdef inline void transform(Cells* line, Py_ssize_t length, const Root* roots, Py_ssize_t step) noexcept nogil:
    """Transform in place, by splitting the frequencies in four. Every ``step``-th root fits this length."""
    cdef Py_ssize_t quarter = length // 4, k
    cdef Cells a, b, c, d, odd
    if length == 2:
        a, b = line[0], line[1]
        line[0], line[1] = plus(a, b), minus(a, b)
    for k in range(quarter):
        a, c = plus(line[k], line[2 * quarter + k]), minus(line[k], line[2 * quarter + k])
        b, d = plus(line[quarter + k], line[3 * quarter + k]), minus(line[quarter + k], line[3 * quarter + k])
        line[k] = plus(a, b)
        line[quarter + k] = turned(minus(a, b), roots + 2 * k * step)
        odd = cells_of(lanes_add(c.real, d.imaginary), lanes_sub(c.imaginary, d.real))
        line[2 * quarter + k] = turned(odd, roots + k * step)
        odd = cells_of(lanes_sub(c.real, d.imaginary), lanes_add(c.imaginary, d.real))
        line[3 * quarter + k] = turned(odd, roots + 3 * k * step)
    if quarter > 1:
        for k in range(4):
            transform(line + k * quarter, quarter, roots, 4 * step)


cdef inline void read_strip(
    const uint8_t* strip, Py_ssize_t stride, Py_ssize_t height, Py_ssize_t width, uint8_t fill, Cells* line
) noexcept nogil:
    """Read up to 2 × LANES columns, less ``fill`` and halved, as real and imaginary parts."""
    cdef uint8_t padded[2 * LANES]
    cdef const uint8_t* row
    cdef lanes half = lanes_fill(0.5), offset = lanes_fill(-0.5 * fill)
    cdef Py_ssize_t y
    memset(padded, fill, sizeof(padded))
    for y in range(height):
        row = strip + y * stride
        if width < 2 * LANES:
            row = <const uint8_t*>memcpy(padded, row, width)
        line[y] = cells_of(
            lanes_madd(lanes_from_bytes(row), half, offset),
            lanes_madd(lanes_from_bytes(row + LANES), half, offset),
        )


cdef inline void separate(
    const Cells* line, Py_ssize_t side, const Py_ssize_t* place_of, Py_ssize_t first, Cells* out
) noexcept nogil:
    """Take LANES frequencies of a transformed strip, and write them in the lanes of each of its columns.

    The spectrum of a real column is the conjugate of its own mirror image, which tells it from its partner's.
    """
    cdef float parts[4][LANES][LANES]
    cdef Cells up, down
    cdef int k
    for k in range(LANES):
        up, down = line[place_of[(first + k) & (side - 1)]], line[place_of[-(first + k) & (side - 1)]]
        lanes_store(parts[0][k], lanes_add(up.real, down.real))
        lanes_store(parts[1][k], lanes_sub(up.imaginary, down.imaginary))
        lanes_store(parts[2][k], lanes_add(up.imaginary, down.imaginary))
        lanes_store(parts[3][k], lanes_sub(down.real, up.real))
    for k in range(4):
        transpose_floats(parts[k][0], LANES, <float*>(out + k // 2 * LANES) + k % 2 * LANES, 2 * LANES)
