# The inner loop of every resampled Spearman correlation, for LANES resamples at once.
#
# A resample is a count for each row. Walking the rows in a column's sorted order, the running sum of the
# counts gives each row's average rank, so nothing is sorted again. Ranks are doubled and centred, which
# makes them whole numbers that sum to zero.
#
# An *order* lists rows by rising value. A row whose value equals the next one's is stored as `~row`.
# A *cell* holds a row's count in its low `shift` bits and the other variable's rank above them. A row's
# LANES cells fill one cache line, so a step costs one line however large the table is.

from libc.math cimport NAN, sqrt
from libc.stdint cimport int32_t, uintptr_t

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define MSC_FETCH_LINE(address) __builtin_prefetch(address)
    #else
    #define MSC_FETCH_LINE(address) ((void)0)
    #endif
    """
    void fetch_line "MSC_FETCH_LINE"(const void* address) noexcept nogil

cdef enum:
    LANES = 16
    LINE = 64
    AHEAD = 40  # rows fetched ahead, which hides the latency of a table that has outgrown the caches

# What a row weighs: its count, or its count times the weight of its bin.
ctypedef fused mass_t:
    int32_t
    double

# Within a bin, weighted ranks are a linear function of plain ones.
ctypedef struct Weighting:
    double weight[LANES]
    double offset[LANES]


cdef inline char* on_line(void* address) noexcept nogil:
    return <char*>address + (<uintptr_t>(0U - <uintptr_t>address) & (LINE - 1))


cdef inline Py_ssize_t row_of(int32_t entry) noexcept nogil:
    return ~entry if entry < 0 else entry


cdef inline double correlation(double products, double squares, double other_squares) noexcept nogil:
    # A constant variable leaves only the rounding of weighted ranks; any other leaves more than 1e-8.
    if squares < 1e-12 or other_squares < 1e-12:
        return NAN
    return max(-1.0, min(1.0, products / sqrt(squares * other_squares)))


cdef inline void sum_ranks(
    const int32_t* cells, int shift, const int32_t* order, Py_ssize_t n, const mass_t* total,
    const int32_t* bin_of, const Weighting* bins, double* squares_out, double* products_out,
) noexcept nogil:
    """Sum the squared ranks along `order`, and their products with the ranks in the cells.

    `total` is each lane's whole mass. `bin_of` and `bins` are read only when masses are doubles.
    """
    cdef mass_t below[LANES]
    cdef mass_t tied[LANES]
    cdef double tied_other[LANES]
    cdef double squares[LANES]
    cdef double products[LANES]
    cdef mass_t mass, rank
    cdef double other, moment
    cdef int32_t mask = (1 << shift) - 1, entry
    cdef const int32_t* line
    cdef const Weighting* own = bins
    cdef Py_ssize_t k = 0, lane
    for lane in range(LANES):
        below[lane] = -total[lane]
        squares[lane] = 0
        products[lane] = 0
    while k < n:
        entry = order[k]
        if entry >= 0:
            fetch_line(cells + LANES * row_of(order[min(k + AHEAD, n - 1)]))
            line = cells + LANES * <Py_ssize_t>entry
            if mass_t is double:
                own = bins + bin_of[entry]
            for lane in range(LANES):
                mass = line[lane] & mask
                other = line[lane] >> shift
                if mass_t is double:
                    mass *= own.weight[lane]
                    other = other * own.weight[lane] + own.offset[lane]
                rank = below[lane] + mass
                below[lane] = rank + mass
                moment = mass * rank
                squares[lane] += moment * rank
                products[lane] += moment * other
            k += 1
            continue
        for lane in range(LANES):
            tied[lane] = 0
            tied_other[lane] = 0
        while entry < 0 and k < n:
            entry = order[k]
            fetch_line(cells + LANES * row_of(order[min(k + AHEAD, n - 1)]))
            line = cells + LANES * row_of(entry)
            if mass_t is double:
                own = bins + bin_of[row_of(entry)]
            for lane in range(LANES):
                mass = line[lane] & mask
                rank = line[lane] >> shift
                if mass_t is double:
                    mass *= own.weight[lane]
                    rank = rank * own.weight[lane] + own.offset[lane]
                tied[lane] += mass
                tied_other[lane] += mass * rank
            k += 1
        for lane in range(LANES):
            rank = below[lane] + tied[lane]
            below[lane] = rank + tied[lane]
            squares[lane] += <double>tied[lane] * rank * rank
            products[lane] += tied_other[lane] * rank
    for lane in range(LANES):
        squares_out[lane] = squares[lane]
        products_out[lane] = products[lane]
