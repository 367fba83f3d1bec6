# The inner loop of every resampled Spearman correlation, for BUNDLE resamples at once.
#
# A resample is a count for each row. Walking the rows in a column's sorted order, the running sum of the
# counts gives each row's average rank, so nothing is sorted again. Ranks are doubled and centred, which
# makes them whole numbers that sum to zero.
#
# An *order* lists rows by rising value. A row whose value equals the next one's is stored as `~row`.
# A *cell* holds a row's count in its low `shift` bits and the other variable's rank above them. A row's
# BUNDLE cells fill one cache line, so a step costs one line however large the table is.

from libc.math cimport NAN, sqrt
from libc.stdint cimport int32_t, uintptr_t

from mscfast._core.lanes cimport fetch_line


cdef extern from *:
    """
    typedef const double* __restrict msc_unshared;
    """
    # Promises that nothing writes what this pointer reads. Without it, the weighted loops stay scalar.
    ctypedef const double* unshared "msc_unshared"

cdef enum:
    BUNDLE = 16  # resamples that are worked on at once
    LINE = 64
    STRIDE = 4  # rows added between two stores of the running sums
    AHEAD = 40  # rows fetched ahead, which hides the latency of a table that has outgrown the caches

# How the rows of a stride tie. MIXED is right for any rows, without a branch; the other two are short cuts.
cdef enum:
    DISTINCT
    WITHIN_A_RUN
    MIXED

# What a row weighs: its count, or its count times the weight of its bin.
ctypedef fused mass_t:
    int32_t
    double

# Within a bin, weighted ranks are a linear function of plain ones.
ctypedef struct Weighting:
    double weight[BUNDLE]
    double offset[BUNDLE]

ctypedef struct Table:
    const int32_t* cells
    int shift
    const int32_t* bin_of  # this and `bins` are read only when masses are doubles
    const Weighting* bins

ctypedef struct Sums:
    double squares[BUNDLE]
    double products[BUNDLE]
    double run_others[BUNDLE]


cdef inline char* on_line(void* address) noexcept nogil:
    return <char*>address + (<uintptr_t>(0U - <uintptr_t>address) & (LINE - 1))


cdef inline Py_ssize_t row_of(int32_t entry) noexcept nogil:
    return ~entry if entry < 0 else entry


cdef inline double correlation(double products, double squares, double other_squares) noexcept nogil:
    # A constant variable leaves only the rounding of weighted ranks; any other leaves more than 1e-8.
    if squares < 1e-12 or other_squares < 1e-12:
        return NAN
    return max(-1.0, min(1.0, products / sqrt(squares * other_squares)))


cdef inline void add_row(
    Table table, unshared bins, int32_t entry, Py_ssize_t lane, int ties, mass_t* below, mass_t* run_mass,
    double* run_others, double* squares, double* products,
) noexcept nogil:
    """Add one row to one lane's sums.

    `below` is twice the mass of the runs that have ended, less the total. `run_mass` and `run_others` gather
    the mass of the run of ties that is still open, and the other variable's ranks in it.
    """
    cdef Py_ssize_t row = entry if ties == DISTINCT else row_of(entry)
    cdef int32_t cell = table.cells[BUNDLE * row + lane]
    cdef mass_t mass = cell & ((1 << table.shift) - 1), other = cell >> table.shift, rank
    cdef mass_t ends_run = entry >= 0
    cdef double moment
    cdef Py_ssize_t place
    if mass_t is double:
        place = 2 * BUNDLE * <Py_ssize_t>table.bin_of[row] + lane
        mass *= bins[place]
        other = other * bins[place] + bins[place + BUNDLE]
    if ties != DISTINCT:
        run_mass[0] += mass
        run_others[0] += mass * other
        if ties == WITHIN_A_RUN:
            return
        mass = run_mass[0] * ends_run
        run_mass[0] -= mass
    rank = below[0] + mass
    below[0] = rank + mass
    if ties == DISTINCT:
        moment = mass * rank
        squares[0] += moment * rank
        products[0] += moment * other
    else:
        moment = run_others[0] * ends_run
        run_others[0] -= moment
        squares[0] += <double>mass * rank * rank
        products[0] += moment * rank


cdef inline void add_rows(
    Table table, unshared bins, const int32_t* entries, bint stride, int ties, mass_t* below,
    mass_t* run_mass, Sums* sums,
) noexcept nogil:
    """Add one row, or a whole stride, to every lane. Callers pass constants for `stride` and `ties`."""
    cdef int32_t first = entries[0], second = entries[stride], third = entries[2 * stride]
    cdef int32_t fourth = entries[3 * stride]
    cdef mass_t lower, mass
    cdef double others, squares, products
    cdef Py_ssize_t lane
    for lane in range(BUNDLE):
        lower, mass, others = below[lane], run_mass[lane], sums.run_others[lane]
        squares, products = sums.squares[lane], sums.products[lane]
        # Written out, because an inner loop would keep the compiler from vectorising this one.
        add_row(table, bins, first, lane, ties, &lower, &mass, &others, &squares, &products)
        if stride:
            add_row(table, bins, second, lane, ties, &lower, &mass, &others, &squares, &products)
            add_row(table, bins, third, lane, ties, &lower, &mass, &others, &squares, &products)
            add_row(table, bins, fourth, lane, ties, &lower, &mass, &others, &squares, &products)
        if ties != DISTINCT:
            run_mass[lane], sums.run_others[lane] = mass, others
        if ties != WITHIN_A_RUN:
            below[lane], sums.squares[lane], sums.products[lane] = lower, squares, products


cdef inline Sums sum_ranks(
    Table table, const int32_t* order, Py_ssize_t n, const mass_t* total
) noexcept nogil:
    """Sum the squared ranks along `order`, and their products with the ranks in the cells.

    `total` is each lane's whole mass.
    """
    cdef mass_t below[BUNDLE]
    cdef mass_t run_mass[BUNDLE]
    cdef Sums sums
    cdef const double* bins = <const double*>table.bins
    cdef const int32_t* entries
    cdef int32_t previous = 0
    cdef Py_ssize_t k, lane, step
    for lane in range(BUNDLE):
        below[lane], run_mass[lane] = -total[lane], 0
        sums.squares[lane], sums.products[lane], sums.run_others[lane] = 0, 0, 0
    for k in range(n // STRIDE):
        entries = order + k * STRIDE
        if (k + 1) * STRIDE + AHEAD <= n:
            for step in range(STRIDE):
                fetch_line(table.cells + BUNDLE * row_of(entries[AHEAD + step]))
        if (previous | entries[0] | entries[1] | entries[2] | entries[3]) >= 0:
            add_rows(table, bins, entries, True, DISTINCT, below, run_mass, &sums)
        elif (entries[0] & entries[1] & entries[2] & entries[3]) < 0:
            add_rows(table, bins, entries, True, WITHIN_A_RUN, below, run_mass, &sums)
        else:
            add_rows(table, bins, entries, True, MIXED, below, run_mass, &sums)
        previous = entries[STRIDE - 1]
    for k in range(n - n % STRIDE, n):
        add_rows(table, bins, order + k, False, MIXED, below, run_mass, &sums)
    return sums
