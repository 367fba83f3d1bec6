"""Bootstrap resamples as vectors of counts: their histograms, and their Spearman correlations."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memset

from mscfast._core.bulk_draws cimport BATCH, draw_batch
from mscfast._core.rank_stretches cimport Terms, fill_terms, plan_terms, sum_stretches
from mscfast._core.rank_sums cimport (
    AHEAD, BUNDLE, LINE, Sums, Table, Weighting, correlation, on_line, row_of, sum_ranks,
)
from mscfast._core.streams cimport open_stream

import numpy as np

cdef enum:
    TOO_LARGE = 1
    MOST_DRAWS_OF_A_UNIT = 65535


ctypedef struct Scratch:
    int32_t* cells
    Terms terms
    Weighting* bins
    int64_t* bin_counts
    uint16_t* counts
    uint8_t* kept
    int32_t total[BUNDLE]  # of the kept rows' counts
    double total_weight[BUNDLE]


cdef api size_t bootstrap_scratch_bytes(
    Py_ssize_t n_rows, Py_ssize_t n_units, Py_ssize_t n_bins
) noexcept nogil:
    """Return the size of the scratch memory that one thread needs for either bootstrap function."""
    return (
        LINE + n_rows * (LINE + 1) + (n_rows + AHEAD) * sizeof(uint32_t) + n_units * BUNDLE * sizeof(uint16_t)
        + max(n_bins, 1) * (sizeof(Weighting) + BUNDLE * sizeof(int64_t))
    )


cdef Scratch divide(void* memory, Py_ssize_t n_rows, Py_ssize_t n_units, Py_ssize_t n_bins) noexcept nogil:
    cdef Scratch scratch
    scratch.cells = <int32_t*>on_line(memory)
    scratch.terms.lines = scratch.cells
    scratch.bins = <Weighting*>(scratch.cells + n_rows * BUNDLE)
    scratch.bin_counts = <int64_t*>(scratch.bins + n_bins)
    scratch.counts = <uint16_t*>(scratch.bin_counts + n_bins * BUNDLE)
    scratch.terms.places = <uint32_t*>(scratch.counts + n_units * BUNDLE)
    scratch.kept = <uint8_t*>(scratch.terms.places + n_rows + AHEAD)
    return scratch


cdef void draw_counts(
    const int32_t* strata, Py_ssize_t n_strata, Py_ssize_t n_draws, uint64_t key, Py_ssize_t first,
    Py_ssize_t n_lanes, uint16_t* counts,
) noexcept nogil:
    """Count how often each unit is drawn in resamples `first..first+n_lanes`."""
    cdef uint32_t drawn[BATCH]
    cdef uint16_t* target
    cdef uint64_t stream
    cdef Py_ssize_t k, lane, stratum, done, count, size = BUNDLE * <Py_ssize_t>strata[n_strata]
    if n_draws == 0:
        for k in range(size):
            counts[k] = 1
        return
    memset(counts, 0, size * sizeof(uint16_t))
    for stratum in range(n_strata):
        for lane in range(n_lanes):
            stream = open_stream(key, (first + lane) * n_strata + stratum)
            target = counts + BUNDLE * <Py_ssize_t>strata[stratum] + lane
            for done from 0 <= done < n_draws by BATCH:
                count = min(n_draws - done, BATCH)
                draw_batch(stream, done, count, strata[stratum + 1] - strata[stratum], 0, drawn)
                for k in range(count):
                    target[BUNDLE * <Py_ssize_t>drawn[k]] += 1


cdef inline void tally(
    Scratch* scratch, const int32_t* unit_of, const int32_t* bin_of, Py_ssize_t row, int64_t sign
) noexcept nogil:
    """Add a row's counts to its bin's, or take them away."""
    cdef const uint16_t* counts = scratch.counts + BUNDLE * <Py_ssize_t>unit_of[row]
    cdef int64_t* total = scratch.bin_counts + (BUNDLE * <Py_ssize_t>bin_of[row] if bin_of else 0)
    cdef Py_ssize_t lane
    for lane in range(BUNDLE):
        total[lane] += sign * counts[lane]


cdef int fill_cells(
    Scratch* scratch, const int32_t* unit_of, const int32_t* bin_of, Py_ssize_t n_rows, Py_ssize_t n_bins
) noexcept nogil:
    """Give each row its unit's counts. Return the bits that a count takes, or 0 if ranks would not fit."""
    cdef int32_t highest[BUNDLE]
    cdef const uint16_t* counts
    cdef int32_t* line
    cdef int64_t total, largest = 0, highest_count = 0
    cdef Py_ssize_t row, lane, b
    cdef int shift = 1
    memset(highest, 0, sizeof(highest))
    memset(scratch.bin_counts, 0, n_bins * BUNDLE * sizeof(int64_t))
    for row in range(n_rows):
        counts = scratch.counts + BUNDLE * <Py_ssize_t>unit_of[row]
        line = scratch.cells + BUNDLE * row
        for lane in range(BUNDLE):
            line[lane] = counts[lane]
            highest[lane] = max(highest[lane], line[lane])
        tally(scratch, unit_of, bin_of, row, 1)
    for lane in range(BUNDLE):
        total = 0
        for b in range(n_bins):
            total += scratch.bin_counts[b * BUNDLE + lane]
        largest = max(largest, total)
        highest_count = max(highest_count, highest[lane])
    while highest_count >> shift:
        shift += 1
    scratch.terms.stretch = 0
    if not bin_of and n_rows < 1 << 28:  # so that places fit 32 bits
        plan_terms(&scratch.terms, largest, highest_count)
    if scratch.terms.stretch:
        return scratch.terms.shift
    return 0 if largest >> (31 - shift) else shift


cdef void weigh_bins(
    Scratch* scratch, Py_ssize_t n_bins, bint balanced, int32_t* total, double* total_weight
) noexcept nogil:
    """Give every bin that is not empty a total weight of one, or else leave counts and ranks as they are."""
    cdef Py_ssize_t lane, b
    cdef int64_t count, rows_below
    cdef double bins_below, weight
    for lane in range(BUNDLE):
        total[lane] = 0
        total_weight[lane] = 0
        for b in range(n_bins):
            count = scratch.bin_counts[b * BUNDLE + lane]
            total[lane] += <int32_t>count
            total_weight[lane] += count > 0
        rows_below = 0
        bins_below = 0
        for b in range(n_bins):
            count = scratch.bin_counts[b * BUNDLE + lane]
            weight = 1.0 / count if balanced and count else 1.0
            scratch.bins[b].weight[lane] = weight
            scratch.bins[b].offset[lane] = balanced * (
                2 * bins_below - total_weight[lane] + (total[lane] - 2 * rows_below) * weight
            )
            rows_below += count
            bins_below += count > 0


cdef void rank_scores(
    Scratch* scratch, int shift, const int32_t* order, Py_ssize_t n, const int32_t* total,
    const int32_t* bin_of, double* squares_out,
) noexcept nogil:
    """Write the ranks of y among the kept rows into the cells, and sum their weighted squares."""
    cdef int32_t below[BUNDLE]
    cdef int32_t tied[BUNDLE]
    cdef int32_t ranks[BUNDLE]
    cdef double squares[BUNDLE]
    cdef int32_t mask = (1 << shift) - 1, kept_mask, rank
    cdef int32_t* cells = scratch.cells
    cdef int32_t* line
    cdef const uint8_t* kept = scratch.kept
    cdef const Weighting* own
    cdef double weighted
    cdef Py_ssize_t k = 0, start, row = 0, lane
    for lane in range(BUNDLE):
        below[lane] = -total[lane]
        squares[lane] = 0
    while k < n:
        start = k
        for lane in range(BUNDLE):
            tied[lane] = 0
        while True:
            row = row_of(order[k])
            line = cells + BUNDLE * row
            kept_mask = mask * kept[row]
            for lane in range(BUNDLE):
                tied[lane] += line[lane] & kept_mask
            k += 1
            if order[k - 1] >= 0 or k == n:
                break
        own = scratch.bins + (bin_of[row] if bin_of else 0)
        for lane in range(BUNDLE):
            rank = below[lane] + tied[lane]
            below[lane] = rank + tied[lane]
            ranks[lane] = <int32_t>(<uint32_t>rank << shift)
            weighted = rank * own.weight[lane] + own.offset[lane]
            squares[lane] += tied[lane] * own.weight[lane] * weighted * weighted
        while start < k:
            line = cells + BUNDLE * row_of(order[start])
            for lane in range(BUNDLE):
                line[lane] = (line[lane] & mask) | ranks[lane]
            start += 1
    for lane in range(BUNDLE):
        squares_out[lane] = squares[lane]


cdef void keep_rows(
    Scratch* scratch, const int32_t* unit_of, const int32_t* bin_of, const int32_t* rows, Py_ssize_t count,
    bint keep,
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        scratch.kept[rows[k]] = keep
        tally(scratch, unit_of, bin_of, rows[k], 1 if keep else -1)


# Three ways to sum a column's ranks. Called through a pointer, each is compiled and vectorised by itself.
ctypedef Sums (*Summing)(const Scratch*, Table, const int32_t*, Py_ssize_t) noexcept nogil


cdef Sums sum_weighted(
    const Scratch* scratch, Table table, const int32_t* order, Py_ssize_t n
) noexcept nogil:
    return sum_ranks[double](table, order, n, scratch.total_weight)


cdef Sums sum_cells(const Scratch* scratch, Table table, const int32_t* order, Py_ssize_t n) noexcept nogil:
    return sum_ranks[int32_t](table, order, n, scratch.total)


cdef Sums sum_terms(const Scratch* scratch, Table table, const int32_t* order, Py_ssize_t n) noexcept nogil:
    return sum_stretches(&scratch.terms, order, n, scratch.total)


cdef api int spearman_bootstrap(
    const int32_t* x_orders, const int32_t* n_present, Py_ssize_t n_columns,
    const int32_t* y_order, Py_ssize_t n_rows, const int32_t* unit_of,
    const int32_t* bin_of, Py_ssize_t n_bins,
    const int32_t* strata, Py_ssize_t n_strata, Py_ssize_t n_draws,
    uint64_t key, Py_ssize_t start, Py_ssize_t stop, double* out, void* memory,
) noexcept nogil:
    """Write Spearman's rho of each column with y, in resamples `start..stop`, to the rows of `out`.

    An order lists the rows by rising value, with `~row` for a row whose value equals the next one's.

    x_orders: `n_columns` orders of `n_rows` entries. In order j, the `n_present[j]` rows that have a value
        come first, and then the others. y has a value in every row.
    unit_of: the unit, such as the scene, with which each row is drawn. It is 0, 1, 2, ... to draw rows.
    bin_of: NULL for plain correlations. Otherwise each row's bin, below `n_bins` and never falling as y
        rises: a row then weighs 1 / its bin's count.
    strata: `n_strata + 1` rising offsets from 0. A resample draws `n_draws` times from each span of units,
        so the plain bootstrap of n units is {0, n}, 1, n. With 0 draws it is the sample itself.
    out: `(stop - start) * n_columns` values. NaN marks a resample in which a variable is constant.
    memory: `bootstrap_scratch_bytes(n_rows, strata[n_strata], n_bins)` bytes of this thread's own.

    Return 0, or 1 if a resample is too large: its size times its highest count must stay below 2**30.
    """
    cdef double y_squares[BUNDLE]
    cdef Sums sums
    cdef Summing summing
    cdef Table table
    cdef const int32_t* order
    cdef const int32_t* gaps
    cdef Py_ssize_t first, n_lanes, j, lane, n, n_gaps
    cdef int shift
    if not bin_of:
        n_bins = 1
    if too_many_draws(strata, n_strata, n_draws):
        return TOO_LARGE
    cdef Scratch scratch = divide(memory, n_rows, strata[n_strata], n_bins)
    for first from start <= first < stop by BUNDLE:
        n_lanes = min(stop - first, BUNDLE)
        draw_counts(strata, n_strata, n_draws, key, first, n_lanes, scratch.counts)
        shift = fill_cells(&scratch, unit_of, bin_of, n_rows, n_bins)
        if shift == 0:
            return TOO_LARGE
        table = Table(scratch.cells, shift, bin_of, scratch.bins)
        summing = sum_weighted if bin_of else sum_terms if scratch.terms.stretch else sum_cells
        memset(scratch.kept, 1, n_rows)
        gaps, n_gaps = x_orders, 0
        for j in range(n_columns):
            order, n = x_orders + j * n_rows, n_present[j]
            # Neighbouring columns with the same gaps, or with none, share the ranks of y.
            if j == 0 or n_gaps != n_rows - n or memcmp(gaps, order + n, n_gaps * sizeof(int32_t)):
                keep_rows(&scratch, unit_of, bin_of, gaps, n_gaps, True)
                gaps, n_gaps = order + n, n_rows - n
                keep_rows(&scratch, unit_of, bin_of, gaps, n_gaps, False)
                weigh_bins(&scratch, n_bins, bin_of != NULL, scratch.total, scratch.total_weight)
                rank_scores(&scratch, shift, y_order, n_rows, scratch.total, bin_of, y_squares)
                if scratch.terms.stretch:
                    fill_terms(&scratch.terms, order if n_gaps else y_order, n)
            sums = summing(&scratch, table, order, n)
            for lane in range(n_lanes):
                out[(first - start + lane) * n_columns + j] = correlation(
                    sums.products[lane], sums.squares[lane], y_squares[lane]
                )
    return 0


cdef bint too_many_draws(const int32_t* strata, Py_ssize_t n_strata, Py_ssize_t n_draws) noexcept nogil:
    """Say whether a count could pass 16 bits. With no more draws than units, the odds are under 1e-200000."""
    cdef Py_ssize_t stratum
    for stratum in range(n_strata):
        if n_draws > max(MOST_DRAWS_OF_A_UNIT, strata[stratum + 1] - strata[stratum]):
            return True
    return False


def spearman(
    const int32_t[:, ::1] x_orders, const int32_t[::1] n_present, const int32_t[::1] y_order,
    const int32_t[::1] unit_of, const int32_t[::1] bin_of, Py_ssize_t n_bins, const int32_t[::1] strata,
    Py_ssize_t n_draws, uint64_t key, Py_ssize_t start, double[:, ::1] out,
):
    """Fill `out` with the resamples from `start` on. Return False if they are too large."""
    cdef Py_ssize_t n_rows = y_order.shape[0], n_strata = strata.shape[0] - 1
    cdef const int32_t* bins = NULL
    if bin_of is not None:
        bins = &bin_of[0]
    cdef uint8_t[::1] memory = np.empty(bootstrap_scratch_bytes(n_rows, strata[n_strata], n_bins), np.uint8)
    cdef int status
    with nogil:
        status = spearman_bootstrap(
            &x_orders[0, 0], &n_present[0], out.shape[1], &y_order[0], n_rows, &unit_of[0], bins, n_bins,
            &strata[0], n_strata, n_draws, key, start, start + out.shape[0], &out[0, 0], &memory[0],
        )
    return status == 0


def histograms(
    const int32_t[::1] unit_of, const int32_t[::1] bin_of, int32_t n_units, uint64_t key, Py_ssize_t start,
    double[:, ::1] out,
):
    """Fill `out` with the bin counts of the resamples from `start` on: those that `spearman` draws."""
    cdef Py_ssize_t n_bins = out.shape[1], first, n_lanes, row, lane, b
    cdef int32_t strata[2]
    cdef uint8_t[::1] memory = np.empty(bootstrap_scratch_bytes(0, n_units, n_bins), np.uint8)
    cdef Scratch scratch = divide(&memory[0], 0, n_units, n_bins)
    strata[0], strata[1] = 0, n_units
    with nogil:
        for first from 0 <= first < out.shape[0] by BUNDLE:
            n_lanes = min(out.shape[0] - first, BUNDLE)
            draw_counts(strata, 1, n_units, key, start + first, n_lanes, scratch.counts)
            memset(scratch.bin_counts, 0, n_bins * BUNDLE * sizeof(int64_t))
            for row in range(unit_of.shape[0]):
                tally(&scratch, &unit_of[0], &bin_of[0], row, 1)
            for lane in range(n_lanes):
                for b in range(n_bins):
                    out[first + lane, b] = scratch.bin_counts[b * BUNDLE + lane]
