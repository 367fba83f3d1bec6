# The exact best split of one node.
#
# A candidate split is known by the totals of the rows on its left. There are three ways to get them:
#
# - a small node compares every pair of rows;
# - a column with few levels for the node's size fills a histogram with one bin a level;
# - any other column is first ranked within the node, and fills one bin a rank.
#
# Totals are integers, so they do not depend on the order of adding, and all three ways pick the same split.

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset


cdef enum:
    LANES = 8  # candidates are scored in whole vectors of this many
    SMALL_NODE = 32  # the most rows that are compared in pairs
    LEVELS_PER_ROW = 4  # beyond this, scanning empty bins costs more than ranking
    TOGETHER = 4  # how many short histograms one pass over the rows fills
    SHORT = 264  # the bins of a short histogram; not a power of two, so that they share no cache sets


cdef struct Totals:
    uint64_t sum  # of weight times response, in fixed point, below 2**52
    uint64_t tally  # the number of rows in the high bits; their weight, in fixed point, in the low bits


cdef struct Member:
    uint32_t sample  # position among the training rows
    uint32_t row  # position in the table


cdef struct Candidates:
    uint64_t* sums
    uint64_t* tallies
    uint32_t* ranks  # each member's bin, if the column was ranked


cdef struct Search:
    # The table, and the rules.
    const uint32_t* codes  # rows x columns
    const Py_ssize_t* level_starts
    Py_ssize_t columns
    uint64_t least_leaf
    int weight_bits
    uint64_t count_mask  # all ones, and at least the number of training rows
    # The node.
    const Member* members
    Py_ssize_t size
    Totals totals
    const Totals* shares  # by sample
    # The best split so far: its score (0 for none), column and candidates.
    int64_t score
    uint32_t column
    int kept
    Candidates candidates[2]
    # Scratch. The bins are all zero between uses.
    Totals* bins
    uint32_t* node_codes
    uint64_t* present
    uint32_t* present_before


cdef struct Split:
    uint32_t column
    uint32_t code  # the highest that goes left
    Totals left


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline uint64_t to_bits(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    return bits


cdef inline double as_double(uint64_t whole) noexcept nogil:
    """Convert a number below 2**52. Unlike a cast, this vectorises without AVX-512."""
    return from_bits(whole | 0x4330000000000000ULL) - 4503599627370496.0


cdef inline uint64_t as_whole(double value) noexcept nogil:
    """Round a number from 0 to 2**52: the inverse of `as_double`."""
    return to_bits(value + 4503599627370496.0) ^ 0x4330000000000000ULL


cdef inline uint32_t count_bits(uint64_t word) noexcept nogil:
    """Count the ones. Compilers know this form, and use the instruction where there is one."""
    word -= (word >> 1) & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL)
    return <uint32_t>((((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56)


cdef inline Py_ssize_t whole_vectors(Py_ssize_t count) noexcept nogil:
    return (count + LANES - 1) & -LANES


cdef inline uint64_t weight_of(const Search* search, uint64_t tally) noexcept nogil:
    return tally & ((1ULL << search.weight_bits) - 1)


cdef inline Py_ssize_t level_count(const Search* search, uint32_t column) noexcept nogil:
    return search.level_starts[column + 1] - search.level_starts[column]


cdef inline uint32_t code_of(const Search* search, Py_ssize_t member, uint32_t column) noexcept nogil:
    return search.codes[search.members[member].row * search.columns + column]


cdef inline bint needs_ranking(const Search* search, uint32_t column) noexcept nogil:
    return level_count(search, column) > LEVELS_PER_ROW * search.size


cdef inline double gain(double left_sum, double left_weight, double sum, double weight) noexcept nogil:
    """Return the fall in squared error, times the node's weight. Left and right round alike."""
    cdef double right_weight = weight - left_weight
    cdef double contrast = left_sum * right_weight - (sum - left_sum) * left_weight
    return contrast * contrast / (left_weight * right_weight)


cdef inline void score_candidates(Search* search, uint32_t column, Py_ssize_t count) noexcept nogil:
    """Score the spare set of candidates, and keep it if it holds a better split than any so far.

    A score is the gain's bit pattern, which orders as the gain does, with the complement of the number of
    rows on the left in its last bits. One maximum thus finds the best gain and its lowest threshold.
    """
    cdef const uint64_t* sums = search.candidates[1 - search.kept].sums
    cdef const uint64_t* tallies = search.candidates[1 - search.kept].tallies
    cdef double sum = as_double(search.totals.sum), weight = as_double(weight_of(search, search.totals.tally))
    cdef int64_t fewest = search.least_leaf, most = search.size - search.least_leaf
    cdef int64_t mask = search.count_mask, best = 0, score, rows
    cdef uint64_t weight_bits = search.weight_bits
    cdef Py_ssize_t k
    for k in range(whole_vectors(count)):
        rows = tallies[k] >> weight_bits
        score = to_bits(gain(as_double(sums[k]), as_double(weight_of(search, tallies[k])), sum, weight))
        score = ((score | mask) - rows) & -<int64_t>((rows >= fewest) & (rows <= most))
        best = max(best, score)
    cdef bint better = (best != 0) & ((search.score == 0) | ((best | mask) > (search.score | mask)))
    search.score = best if better else search.score
    search.column = column if better else search.column
    search.kept ^= better


cdef inline void try_pairs(Search* search, const uint32_t* columns, Py_ssize_t count) noexcept nogil:
    """Try columns of a small node. Candidate i has on its left every member whose code is at most i's."""
    cdef uint64_t own_sums[SMALL_NODE]
    cdef uint64_t own_tallies[SMALL_NODE]
    cdef int64_t codes[SMALL_NODE]
    cdef uint64_t* sums
    cdef uint64_t* tallies
    cdef uint64_t sum, tally, is_left
    cdef Py_ssize_t size = search.size, c, i, j
    memset(codes, 0xFF, sizeof(codes))
    for i in range(size):
        own_sums[i] = search.shares[search.members[i].sample].sum
        own_tallies[i] = search.shares[search.members[i].sample].tally
    for c in range(count):
        for i in range(size):
            codes[i] = code_of(search, i, columns[c])
        sums = search.candidates[1 - search.kept].sums
        tallies = search.candidates[1 - search.kept].tallies
        for i in range(whole_vectors(size)):
            sum = tally = 0
            for j in range(size):
                is_left = -<uint64_t>(codes[j] <= codes[i])
                sum += own_sums[j] & is_left
                tally += own_tallies[j] & is_left
            sums[i] = sum
            tallies[i] = tally
        score_candidates(search, columns[c], size)


cdef inline void add_to(Totals* bin, Totals share) noexcept nogil:
    bin.sum += share.sum
    bin.tally += share.tally


cdef inline void score_bins(Search* search, uint32_t column, Totals* bins, Py_ssize_t count) noexcept nogil:
    """Turn a histogram into candidates, one a bin, score them, and empty the histogram."""
    cdef uint64_t* sums = search.candidates[1 - search.kept].sums
    cdef uint64_t* tallies = search.candidates[1 - search.kept].tallies
    cdef uint64_t sum = 0, tally = 0
    cdef Py_ssize_t k
    for k in range(whole_vectors(count)):
        sum += bins[k].sum
        tally += bins[k].tally
        sums[k] = sum
        tallies[k] = tally
    memset(bins, 0, count * sizeof(Totals))
    score_candidates(search, column, count)


cdef inline void fill_bins(const Search* search, const uint32_t* columns, int count) noexcept nogil:
    """Fill `count` histograms in one pass. Called with a constant, so that the inner loop unrolls."""
    cdef const uint32_t* codes[TOGETHER]
    cdef const Member* members = search.members
    cdef const Totals* shares = search.shares
    cdef Totals* bins = search.bins
    cdef Totals share
    cdef Py_ssize_t stride = search.columns, offset, i
    cdef int c
    for c in range(count):
        codes[c] = search.codes + columns[c]
    for i in range(search.size):
        share = shares[members[i].sample]
        offset = members[i].row * stride
        for c in range(count):
            add_to(bins + c * SHORT + codes[c][offset], share)


cdef inline void try_histograms(Search* search, const uint32_t* columns, int count) noexcept nogil:
    cdef int c
    if count == 1:
        fill_bins(search, columns, 1)
    elif count == 2:
        fill_bins(search, columns, 2)
    elif count == 3:
        fill_bins(search, columns, 3)
    else:
        fill_bins(search, columns, TOGETHER)
    for c in range(count):
        score_bins(search, columns[c], search.bins + c * SHORT, level_count(search, columns[c]))


cdef inline void try_ranked(Search* search, uint32_t column) noexcept nogil:
    """Rank the members without sorting them, and try the histogram of their ranks.

    The codes that are present are marked in a bit set; a code's rank is the number of marks before its own.
    Where that set would be mostly empty, the leading bits of the codes are ranked first, and six more bits
    in each further round, so that the time is linear in the size of the node.
    """
    cdef uint32_t* ranks = search.candidates[1 - search.kept].ranks
    cdef uint32_t* codes = search.node_codes
    cdef uint64_t* present = search.present
    cdef uint32_t* before = search.present_before
    cdef const Member* members = search.members
    cdef const Totals* shares = search.shares
    cdef Totals* bins = search.bins
    cdef Py_ssize_t size = search.size, highest = level_count(search, column) - 1, words, i
    cdef uint32_t distinct
    cdef int shift = 6
    while highest >> shift >= LEVELS_PER_ROW * size:
        shift += 6
    for i in range(size):
        codes[i] = code_of(search, i, column)
    for i in range(size):
        ranks[i] = codes[i] >> shift
    words = (highest >> shift) + 1
    while shift:
        shift -= 6
        memset(present, 0, words * sizeof(uint64_t))
        for i in range(size):
            present[ranks[i]] |= 1ULL << ((codes[i] >> shift) & 63)
        distinct = 0
        for i in range(words):
            before[i] = distinct
            distinct += count_bits(present[i])
        for i in range(size):
            ranks[i] = before[ranks[i]] + count_bits(present[ranks[i]] << (~(codes[i] >> shift) & 63)) - 1
        words = distinct
    for i in range(size):
        add_to(bins + ranks[i], shares[members[i].sample])
    score_bins(search, column, bins, words)


cdef inline void try_columns(Search* search, const uint32_t* columns, Py_ssize_t count) noexcept nogil:
    """Try the columns in order. Among equal gains the first column wins."""
    cdef Py_ssize_t short = min(<Py_ssize_t>SHORT, LEVELS_PER_ROW * search.size), c = 0
    cdef int run
    if search.size <= SMALL_NODE:
        try_pairs(search, columns, count)
        return
    while c < count:
        run = 0
        while run < TOGETHER and c + run < count and level_count(search, columns[c + run]) <= short:
            run += 1
        run = max(run, 1)
        if needs_ranking(search, columns[c]):
            try_ranked(search, columns[c])
        else:
            try_histograms(search, columns + c, run)
        c += run


cdef inline Split best_split(const Search* search) noexcept nogil:
    """Return the split that has the best score, which must not be 0."""
    cdef const Candidates* kept = &search.candidates[search.kept]
    cdef uint64_t rows = ~search.score & search.count_mask
    cdef Py_ssize_t k = 0, member = 0
    cdef Split split
    while kept.tallies[k] >> search.weight_bits != rows:
        k += 1
    split.column = search.column
    split.left.sum = kept.sums[k]
    split.left.tally = kept.tallies[k]
    if search.size <= SMALL_NODE:
        split.code = code_of(search, k, search.column)
    elif needs_ranking(search, search.column):
        while kept.ranks[member] != k:
            member += 1
        split.code = code_of(search, member, search.column)
    else:
        split.code = <uint32_t>k
    return split
