"""Radial means of the spectrum of a real square plane, and the three lines that are fitted to them."""

from cython cimport floating
from libc.math cimport NAN, log, log10, sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from mscfast._core.fft cimport Cells, Root, plan, read_strip, separate, transform
from mscfast._core.lanes cimport CACHE_LINE, LANES, lanes_madd, lanes_mul, lanes_store, on_cache_line
from mscfast._core.summaries cimport Line, add_point, residual, slope, variance

cdef enum:
    SPAN = 16  # cells that are added together, each to a sum of its own so that none waits on another
    MOST_CYCLES = 512

cdef struct Ring:
    double parts[SPAN][2]  # the sum, and the number of cells


cdef inline void add_cells(
    const double* values, const double* weights, int count, double u, double v, Ring* rings, int32_t beyond
) noexcept nogil:
    """Add up to SPAN cells, from (u, v) on along u, to their rings. Each stands for its weight in cells."""
    cdef int32_t radii[SPAN]
    cdef double* part
    cdef int i
    for i in range(count):
        radii[i] = min(<int32_t>(sqrt((u + i) * (u + i) + v * v) + 0.5), beyond)
    for i in range(count):
        part = rings[radii[i]].parts[i]
        part[0] += weights[i] * values[i]
        part[1] += weights[i]


cdef inline double copies(Py_ssize_t frequency, Py_ssize_t side) noexcept nogil:
    """Return how many columns, or rows, of a spectrum of even side lie this far from its centre."""
    return 0 if 2 * frequency > side else 1 if frequency == 0 or 2 * frequency == side else 2


cdef void write_means(const Ring* rings, Py_ssize_t count, double* out) noexcept nogil:
    cdef double total, cells
    cdef Py_ssize_t radius, i
    for radius in range(count):
        total = cells = 0
        for i in range(SPAN):
            total += rings[radius].parts[i][0]
            cells += rings[radius].parts[i][1]
        out[radius] = total / cells


def of_spectrum(const floating[:, ::1] spectrum, bint amplitude, double[::1] out):
    """Fill ``out[r]`` with the mean power, or amplitude, at radius r of the centred whole spectrum.

    ``spectrum`` is the first columns of `numpy.fft.rfft2` of an N × N plane, as real and imaginary parts.
    For odd N, the rings' centre is one cell past zero frequency on each axis. An empty ring gets NaN.
    """
    cdef Py_ssize_t side = spectrum.shape[0], columns = spectrum.shape[1] // 2, y, x, span
    cdef int32_t beyond = <int32_t>out.shape[0]
    cdef double values[SPAN]
    cdef double weights[SPAN]
    cdef double v, real, imaginary
    cdef int count, i
    if side < 1 or not 1 <= columns <= side // 2 + 1 or not 1 <= beyond <= side:
        raise ValueError("the spectrum must be part of a real plane's, with no more rings than rows")
    cdef Ring* rings = <Ring*>calloc(beyond + 1, sizeof(Ring))
    if not rings:
        raise MemoryError
    with nogil:
        for y in range(side):
            v = y if y < (side + 1) // 2 else y - side
            for span in range((columns + SPAN - 1) // SPAN if abs(v) <= beyond else 0):
                x = span * SPAN
                count = <int>min(columns - x, <Py_ssize_t>SPAN)
                for i in range(count):
                    real, imaginary = spectrum[y, 2 * (x + i)], spectrum[y, 2 * (x + i) + 1]
                    values[i] = real * real + imaginary * imaginary
                    values[i] = sqrt(values[i]) if amplitude else values[i]
                    weights[i] = 1 if side % 2 else copies(x + i, side)
                add_cells(values, weights, count, x - side % 2, v - side % 2, rings, beyond)
                if side % 2:  # the mirror images lie on other rings
                    weights[0] = x > 0
                    add_cells(values, weights, count, x + 1, v + 1, rings, beyond)
        write_means(rings, beyond, &out[0])
        free(rings)


cdef void add_line(
    const Cells* line, Py_ssize_t side, const Py_ssize_t* place_of, Py_ssize_t first, bint amplitude,
    Ring* rings, int32_t beyond,
) noexcept nogil:
    """Add LANES transformed lines, from column ``first`` of the half spectrum. Opposite rows share a ring."""
    cdef float powers[2][LANES]
    cdef double values[LANES]
    cdef double columns[LANES]
    cdef double weights[LANES]
    cdef const Cells* cells
    cdef Py_ssize_t v
    cdef int sign, i
    for i in range(LANES):
        columns[i] = copies(first + i, side)
    for v in range(min(side // 2, <Py_ssize_t>sqrt(<double>beyond * beyond - <double>first * first)) + 1):
        for sign in range(2):
            cells = line + place_of[(-v if sign else v) & (side - 1)]
            lanes_store(
                powers[sign], lanes_madd(cells.real, cells.real, lanes_mul(cells.imaginary, cells.imaginary))
            )
            if amplitude:
                for i in range(LANES):
                    powers[sign][i] = sqrtf(powers[sign][i])
        for i in range(LANES):
            values[i] = (<double>powers[0][i] + powers[1][i]) / 2
            weights[i] = columns[i] * copies(v, side)
        add_cells(values, weights, LANES, first, v, rings, beyond)


def of_plane(const uint8_t[:, :] plane, uint8_t fill, bint amplitude, double[::1] out):
    """Fill ``out[r]`` with the mean power, or amplitude, at radius r, from a transform in single precision.

    The plane's longer side is a power of two, and ``fill`` pads it to a square. Its rows may lie apart.
    """
    cdef Py_ssize_t height = plane.shape[0], width = plane.shape[1], side = max(height, width), strip, band, x
    cdef int32_t beyond = <int32_t>out.shape[0]
    if min(height, width) < 1 or side & (side - 1) or (width > 1 and plane.strides[1] != 1):
        raise ValueError("the plane needs contiguous rows, and a longer side that is a power of two")
    if not 1 <= beyond <= side // 2 + 1:
        raise ValueError("the rings must lie within the spectrum")
    cdef Py_ssize_t strips = (width + 2 * LANES - 1) // (2 * LANES), bands = (beyond + LANES - 1) // LANES
    cdef Py_ssize_t spacing = strips * 2 * LANES
    cdef void* memory = malloc(
        CACHE_LINE + (side + bands * spacing) * sizeof(Cells) + (beyond + 1) * sizeof(Ring)
        + side * (sizeof(Py_ssize_t) + sizeof(Root))
    )
    if not memory:
        raise MemoryError
    cdef Cells* line = <Cells*>on_cache_line(memory)
    cdef Cells* halfway = line + side  # [band of LANES vertical frequencies][x]
    cdef Ring* rings = <Ring*>(halfway + bands * spacing)
    cdef Py_ssize_t* place_of = <Py_ssize_t*>(rings + beyond + 1)
    cdef Root* roots = <Root*>(place_of + side)
    with nogil:
        plan(side, roots, place_of)
        memset(rings, 0, (beyond + 1) * sizeof(Ring))
        for strip in range(strips):
            x = strip * 2 * LANES
            read_strip(&plane[0, x], plane.strides[0], height, width - x, fill, line)
            memset(line + height, 0, (side - height) * sizeof(Cells))
            transform(line, side, roots, 1)
            for band in range(bands):
                separate(line, side, place_of, band * LANES, halfway + band * spacing + x)
        for band in range(bands):
            memcpy(line, halfway + band * spacing, width * sizeof(Cells))
            memset(line + width, 0, (side - width) * sizeof(Cells))
            transform(line, side, roots, 1)
            if band == 0:
                (<float*>line)[0] += <float>fill * side * side
            add_line(line, side, place_of, band * LANES, amplitude, rings, beyond)
        write_means(rings, beyond, &out[0])
        free(memory)


def binned_slope(const double[::1] power, const int64_t[::1] edges, Py_ssize_t low):
    """Return Redies's slope over bins between ``edges``, and the variance of residuals from ``low`` up.

    ``power[0]`` belongs to frequency ``edges[0]``. A bin includes both of its ends.
    """
    cdef Py_ssize_t count = power.shape[0], i, f
    cdef double residuals[MOST_CYCLES]
    cdef Line line = Line(0, 0, 0, 0, 0)
    cdef double total
    if edges.shape[0] < 2 or count > MOST_CYCLES or not 0 <= low - edges[0] < count:
        raise ValueError("the bins and the lowest frequency must lie within at most 512 frequencies")
    for i in range(1, edges.shape[0]):
        if not edges[i - 1] <= edges[i] < edges[0] + count:
            raise ValueError("the edges must rise within the frequencies")
    with nogil:
        for i in range(1, edges.shape[0]):
            total = 0
            for f in range(edges[i - 1], edges[i] + 1):
                total += power[f - edges[0]]
            add_point(
                &line, log10((edges[i - 1] + edges[i]) / 2.0), log10(total / (edges[i] - edges[i - 1] + 1))
            )
        for f in range(low, edges[0] + count):
            residuals[f - low] = residual(&line, log10(<double>f), log10(power[f - edges[0]]))
    return slope(&line), variance(residuals, edges[0] + count - low)


def log_slope(const double[::1] means, Py_ssize_t first, bint without_outliers):
    """Return the slope of the log of the rings' means on the log of their radii, which start at ``first``.

    An outlier has a Cook's distance over 4 / n from a straight line on linear axes. NaN if one is left.
    """
    cdef Py_ssize_t count = means.shape[0], i
    cdef Line straight = Line(0, 0, 0, 0, 0), logarithmic = Line(0, 0, 0, 0, 0)
    cdef double squares = 0, leverage
    with nogil:
        for i in range(count):
            add_point(&straight, i, means[i])
        for i in range(count):
            squares += residual(&straight, i, means[i]) ** 2
        for i in range(count):
            leverage = 1.0 / count + (i - straight.mean_x) ** 2 / straight.xx
            if not without_outliers or (
                residual(&straight, i, means[i]) ** 2 * leverage * count
                <= 8 * squares / (count - 2) * (1 - leverage) ** 2
            ):
                add_point(&logarithmic, log(<double>first + i), log(means[i]))
    return slope(&logarithmic) if logarithmic.points > 1 else NAN
