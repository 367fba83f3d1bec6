"""Agreement among raters who saw different pictures: over pairs of raters, and between random halves of them.

A cell is one rater's answer to one picture. The cells are listed twice: by rater, and by picture.
"""

from libc.math cimport NAN, sqrt
from libc.stdint cimport int32_t, uint64_t

from mscfast._core.streams cimport next_below, open_stream

import numpy as np

cdef enum:
    SPLITS = 16  # made at once, so that the sums run in vector lanes


cdef inline bint scaled_ranks(
    int32_t* tally, Py_ssize_t n_levels, Py_ssize_t n, double* ranks
) noexcept nogil:
    """Write each level's average rank, centred and scaled so that the `n` answers have length 1.

    Clear the tally of the levels, and return whether the answers vary.
    """
    cdef Py_ssize_t level, below = 0
    cdef double squares = 0, scale
    for level in range(n_levels):
        ranks[level] = 2 * below + tally[level] - n
        squares += tally[level] * ranks[level] * ranks[level]
        below += tally[level]
        tally[level] = 0
    if squares == 0:
        return False
    scale = 1 / sqrt(squares)
    for level in range(n_levels):
        ranks[level] *= scale
    return True


def pairs(
    const int32_t[::1] rater_starts, const int32_t[::1] pictures, const int32_t[::1] levels,
    const int32_t[::1] n_levels, const int32_t[::1] picture_starts, const int32_t[::1] raters,
    int least, Py_ssize_t start, Py_ssize_t stop, double[::1] products, double[::1] squares,
):
    """Add up Spearman's rho of each of the raters `start..stop` with every other, picture by picture.

    A pair counts if it shares `least` pictures and both raters vary on them. With their centred ranks scaled
    to length 1 as x and y, the first rater's cells gain x y in `products` and (x² + y²) / 2 in `squares`.

    pictures, levels: of each cell, by rater. A rater's distinct answers are numbered from 0 to `n_levels`.
    raters: of each cell, by picture.

    Return the number of pictures that the pairs share, in all.
    """
    cdef Py_ssize_t n_raters = n_levels.shape[0], most = np.diff(rater_starts).max() + 1
    cdef int32_t[::1] shared = np.zeros(n_raters, np.int32), partners = np.empty(n_raters + 1, np.int32)
    cdef int32_t[::1] cell_of = np.full(picture_starts.shape[0], -1, np.int32)
    cdef int32_t[:, ::1] scratch = np.zeros((4, most), np.int32)
    cdef double[:, ::1] ranks = np.empty((2, most))
    cdef int32_t* cells = &scratch[0, 0]
    cdef int32_t* theirs = &scratch[1, 0]
    cdef int32_t* own_tally = &scratch[2, 0]
    cdef int32_t* their_tally = &scratch[3, 0]
    cdef double* own_ranks = &ranks[0, 0]
    cdef double* their_ranks = &ranks[1, 0]
    cdef Py_ssize_t a, b, cell, k, place, n, n_partners, n_shared = 0
    cdef double x, y
    cdef bint varied
    with nogil:
        for a in range(start, stop):
            n_partners = 0
            for cell in range(rater_starts[a], rater_starts[a + 1]):
                cell_of[pictures[cell]] = <int32_t>cell
                for k in range(picture_starts[pictures[cell]], picture_starts[pictures[cell] + 1]):
                    b = raters[k]
                    partners[n_partners] = <int32_t>b
                    n_partners += shared[b] == 0
                    shared[b] += 1
            for place in range(n_partners):
                b = partners[place]
                n, shared[b] = shared[b], 0
                if n < least or b == a:
                    continue
                n = 0
                for k in range(rater_starts[b], rater_starts[b + 1]):
                    cell = cell_of[pictures[k]]
                    cells[n], theirs[n] = <int32_t>cell, levels[k]
                    n += cell >= 0
                for k in range(n):
                    own_tally[levels[cells[k]]] += 1
                    their_tally[theirs[k]] += 1
                varied = scaled_ranks(own_tally, n_levels[a], n, own_ranks)
                if not (scaled_ranks(their_tally, n_levels[b], n, their_ranks) and varied):
                    continue
                n_shared += n
                for k in range(n):
                    cell = cells[k]
                    x, y = own_ranks[levels[cell]], their_ranks[theirs[k]]
                    products[cell] += x * y
                    squares[cell] += 0.5 * (x * x + y * y)
            for cell in range(rater_starts[a], rater_starts[a + 1]):
                cell_of[pictures[cell]] = -1
    return n_shared


cdef void draw_half(uint64_t stream, Py_ssize_t n_raters, double* member) noexcept nogil:
    """Mark half of the raters, rounded down, by selection sampling. Entries are `SPLITS` apart."""
    cdef Py_ssize_t rater, wanted = n_raters // 2
    cdef bint taken
    for rater in range(n_raters):
        taken = next_below(&stream, <int32_t>(n_raters - rater)) < wanted
        member[rater * SPLITS] = taken
        wanted -= taken


def split_halves(
    const int32_t[::1] picture_starts, const int32_t[::1] raters, const double[::1] values,
    Py_ssize_t n_raters, uint64_t key, Py_ssize_t start, double[::1] out,
):
    """Fill `out` with Pearson's r between the two halves' picture means, in the splits from `start` on.

    A picture that one half did not see is passed over. NaN marks a split with fewer than 3 pictures left, or
    with a half that does not vary. `values` are those of the cells by picture, standardised.
    """
    cdef double[::1] member = np.empty(n_raters * SPLITS)
    cdef double total[SPLITS]
    cdef double count[SPLITS]
    cdef double sums[6][SPLITS]
    cdef const double* marks
    cdef Py_ssize_t first, picture, cell, lane, k
    cdef double whole, size, used, x, y, n, xx, yy
    with nogil:
        for first from 0 <= first < out.shape[0] by SPLITS:
            for lane in range(SPLITS):
                draw_half(open_stream(key, start + first + lane), n_raters, &member[lane])
                for k in range(6):
                    sums[k][lane] = 0
            for picture in range(picture_starts.shape[0] - 1):
                whole, size = 0, picture_starts[picture + 1] - picture_starts[picture]
                for lane in range(SPLITS):
                    total[lane], count[lane] = 0, 0
                for cell in range(picture_starts[picture], picture_starts[picture + 1]):
                    marks, x = &member[<Py_ssize_t>raters[cell] * SPLITS], values[cell]
                    whole += x
                    for lane in range(SPLITS):
                        total[lane] += marks[lane] * x
                        count[lane] += marks[lane]
                for lane in range(SPLITS):
                    used = count[lane] * (size - count[lane]) > 0
                    x = used * total[lane] / (count[lane] + 1 - used)
                    y = used * (whole - total[lane]) / (size - count[lane] + 1 - used)
                    sums[0][lane] += used
                    sums[1][lane] += x
                    sums[2][lane] += y
                    sums[3][lane] += x * x
                    sums[4][lane] += y * y
                    sums[5][lane] += x * y
            for lane in range(min(<Py_ssize_t>SPLITS, out.shape[0] - first)):
                n, x, y = sums[0][lane], sums[1][lane], sums[2][lane]
                xx, yy = n * sums[3][lane] - x * x, n * sums[4][lane] - y * y
                if n < 3 or min(xx, yy) < 1e-12 * n * n:
                    out[first + lane] = NAN
                else:
                    out[first + lane] = (n * sums[5][lane] - x * y) / sqrt(xx * yy)
