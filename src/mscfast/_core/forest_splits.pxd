# The exact best split of one node.
#
# A candidate split is known by the totals of the rows on its left. There are three ways to get them:
#
# - columns with few levels for the node's size fill histograms with one bin a level;
# - otherwise a small node compares every pair of rows;
# - and a large one ranks the column within the node, and fills one bin a rank.
#
# Totals are integers, so they do not depend on the order of adding, and all three ways pick the same split.
# Up to WIDE columns are tried side by side, so that running sums go down the lanes of a vector.

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from mscfast._core.forest_nodes cimport count_bits


cdef extern from "lanes.h" nogil:
    ctypedef struct Quad "msc_quad":  # WIDE totals, or WIDE codes
        pass
    Quad load "msc_quad_load"(const void* totals)
    void store "msc_quad_store"(void* totals, Quad quad)
    Quad zeros "msc_quad_zero"()
    Quad add "msc_quad_add"(Quad a, Quad b)
    Quad repeated "msc_quad_repeat"(const void* totals)
    Quad quad_of_codes "msc_quad_codes"(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
    Quad add_if_at_most "msc_quad_add_if_at_most"(Quad sums, Quad share, Quad code, Quad limit)


cdef enum:
    CANDIDATES = 8  # are scored in whole vectors of this many
    WIDE = 4
    WIDE_LEVELS = 512  # the most levels for histograms side by side to stay in the nearest cache
    SMALL_NODE = 48  # the most rows that are compared in pairs
    LEVELS_PER_ROW = 4  # beyond this, scanning empty bins costs more than ranking


cdef enum Way:
    BY_LEVEL
    BY_PAIRS
    BY_RANK


cdef struct Totals:
    uint64_t sum  # of weight times response, in fixed point, below 2**52
    uint64_t tally  # the number of rows in the high bits; their weight, in fixed point, in the low bits


cdef struct Member:
    uint32_t offset  # of its row in the codes
    uint32_t sample  # its position among the training rows


cdef struct Candidates:
    Way way
    const uint32_t* columns
    Py_ssize_t width
    Totals* lefts  # candidates x width
    uint32_t* ranks  # each member's candidate, BY_RANK


cdef struct Search:
    # The table, and the rules.
    const uint32_t* codes  # rows x columns
    const Py_ssize_t* level_starts
    Py_ssize_t columns
    Py_ssize_t least_leaf
    int row_bits  # enough for the number of training rows
    int weight_bits
    # The node.
    Member* members
    Py_ssize_t size
    Totals totals
    const Totals* shares  # by sample
    # The best score so far (0 for none). One set of candidates holds it, and the other is spare.
    int64_t score
    int kept
    Candidates candidates[2]
    # Scratch. The bins are all zero between uses.
    Totals* bins
    uint32_t* node_codes
    uint64_t* present
    uint32_t* present_before


cdef struct Split:
    uint32_t column
    uint32_t last_left  # the codes on either side of the threshold
    uint32_t first_right
    Totals left


ctypedef void (*Attempt)(Search*, const uint32_t*, int) noexcept nogil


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


cdef inline Py_ssize_t whole_vectors(Py_ssize_t count) noexcept nogil:
    return (count + CANDIDATES - 1) & -CANDIDATES


cdef inline Py_ssize_t rows_of(const Search* search, Totals totals) noexcept nogil:
    return totals.tally >> search.weight_bits


cdef inline uint64_t weight_of(const Search* search, Totals totals) noexcept nogil:
    return totals.tally & ((1ULL << search.weight_bits) - 1)


cdef inline Py_ssize_t level_count(const Search* search, uint32_t column) noexcept nogil:
    return search.level_starts[column + 1] - search.level_starts[column]


cdef inline uint32_t code_of(const Search* search, Py_ssize_t member, uint32_t column) noexcept nogil:
    return (search.codes + column)[search.members[member].offset]


cdef inline Candidates* spare(Search* search, Way way, const uint32_t* columns, int width) noexcept nogil:
    cdef Candidates* candidates = &search.candidates[1 - search.kept]
    candidates.way = way
    candidates.columns = columns
    candidates.width = width
    return candidates


cdef inline double gain(double left_sum, double left_weight, double sum, double weight) noexcept nogil:
    """Return the fall in squared error, times the node's weight. Left and right round alike."""
    cdef double right_weight = weight - left_weight
    cdef double contrast = left_sum * right_weight - (sum - left_sum) * left_weight
    return contrast * contrast / (left_weight * right_weight)


cdef inline void score_spare(Search* search, Py_ssize_t count) noexcept nogil:
    """Score `count` spare candidates, in whole vectors, and keep them if one beats the best so far.

    A score is the gain's bit pattern, which orders as the gain does. Its last bits give way to the complement
    of the column's lane and of the rows on the left. One maximum thus finds the best gain, and among equals
    the first column and the lowest threshold.
    """
    cdef const Totals* lefts = search.candidates[1 - search.kept].lefts
    cdef double sum = as_double(search.totals.sum), weight = as_double(weight_of(search, search.totals))
    cdef int64_t fewest = search.least_leaf, most = search.size - search.least_leaf, best = 0, score, rows
    cdef int64_t one_lane = 1LL << search.row_bits, place_mask = WIDE * one_lane - 1, lane = 0
    cdef int64_t lane_mask = (search.candidates[1 - search.kept].width - 1) * one_lane
    cdef Py_ssize_t k
    for k in range(whole_vectors(count)):
        rows = rows_of(search, lefts[k])
        score = to_bits(gain(as_double(lefts[k].sum), as_double(weight_of(search, lefts[k])), sum, weight))
        score = (score | place_mask) ^ (lane & lane_mask | rows)
        best = max(best, score & -<int64_t>((rows >= fewest) & (rows <= most)))
        lane += one_lane
    cdef int64_t better = (best & ~place_mask > search.score) | (search.score == 0)
    search.score ^= (search.score ^ best) & -better
    search.kept ^= <int>better


cdef inline void try_pairs(Search* search, const uint32_t* columns, int count) noexcept nogil:
    """Try columns of a small node. Candidate i has on its left every member whose code is at most i's."""
    cdef Totals* lefts = spare(search, BY_PAIRS, columns, WIDE).lefts
    cdef Totals shares[SMALL_NODE]
    cdef Quad codes[SMALL_NODE + 1]
    cdef const uint32_t* starts[WIDE]
    cdef Py_ssize_t size = search.size, offset, i, j
    cdef Quad share, first, second
    for i in range(WIDE):
        starts[i] = search.codes + columns[min(i, count - 1)]
    for i in range(size):
        shares[i] = search.shares[search.members[i].sample]
        offset = search.members[i].offset
        codes[i] = quad_of_codes(starts[0][offset], starts[1][offset], starts[2][offset], starts[3][offset])
    codes[size] = codes[0]
    for i in range(0, size, 2):
        first = second = zeros()
        for j in range(size):
            share = repeated(shares + j)
            first = add_if_at_most(first, share, codes[j], codes[i])
            second = add_if_at_most(second, share, codes[j], codes[i + 1])
        store(lefts + i * WIDE, first)
        store(lefts + (i + 1) * WIDE, second)
    score_spare(search, size * WIDE)


cdef inline void add_to(Totals* bin, Totals share) noexcept nogil:
    bin.sum += share.sum
    bin.tally += share.tally


cdef inline void score_bins(Search* search, Py_ssize_t count, int width) noexcept nogil:
    """Turn `count` x `width` bins into spare candidates, score them, and empty the bins."""
    cdef Totals* lefts = search.candidates[1 - search.kept].lefts
    cdef Totals* bins = search.bins
    cdef Quad quad = zeros()
    cdef Totals running = Totals(0, 0)
    cdef Py_ssize_t k, c
    for k in range(whole_vectors(count * width) // WIDE):
        if width == WIDE:
            quad = add(quad, load(bins + k * WIDE))
            store(lefts + k * WIDE, quad)
        else:
            for c in range(WIDE):
                add_to(&running, bins[k * WIDE + c])
                lefts[k * WIDE + c] = running
        store(bins + k * WIDE, zeros())
    score_spare(search, count * width)


cdef inline void fill_bins(Search* search, const uint32_t* columns, int count, int width) noexcept nogil:
    """Fill `count` histograms in one pass. Called with constants, so that the inner loop unrolls."""
    cdef const uint32_t* starts[WIDE]
    cdef const Member* members = search.members
    cdef const Totals* shares = search.shares
    cdef char* bins = <char*>search.bins  # counted in bytes, which saves an instruction in each update
    cdef Totals share
    cdef Py_ssize_t offset, i, c
    for c in range(count):
        starts[c] = search.codes + columns[c]
    for i in range(search.size):
        share = shares[members[i].sample]
        offset = members[i].offset
        for c in range(count):
            add_to(<Totals*>(bins + starts[c][offset] * (width * sizeof(Totals))) + c, share)


cdef inline Py_ssize_t most_levels(const Search* search, const uint32_t* columns, int count) noexcept nogil:
    cdef Py_ssize_t most = 0, c
    for c in range(count):
        most = max(most, level_count(search, columns[c]))
    return most


cdef inline void try_levels(Search* search, const uint32_t* columns, int count) noexcept nogil:
    cdef int width = 1 if count == 1 else WIDE
    spare(search, BY_LEVEL, columns, width)
    if count == 1:
        fill_bins(search, columns, 1, 1)
    elif count == 2:
        fill_bins(search, columns, 2, WIDE)
    elif count == 3:
        fill_bins(search, columns, 3, WIDE)
    else:
        fill_bins(search, columns, WIDE, WIDE)
    score_bins(search, most_levels(search, columns, count), width)


cdef inline Py_ssize_t rank_members(const Search* search, uint32_t column, uint32_t* ranks) noexcept nogil:
    """Rank the members' codes without sorting them, and return the number of distinct ones.

    The codes that are present are marked in a bit set; a code's rank is the number of marks before its own.
    Where that set would be mostly empty, the leading bits of the codes are ranked first, and six more bits
    in each further round, so that the time is linear in the size of the node.
    """
    cdef uint32_t* codes = search.node_codes
    cdef uint64_t* present = search.present
    cdef uint32_t* before = search.present_before
    cdef Py_ssize_t size = search.size, highest = level_count(search, column) - 1, words, i
    cdef uint32_t distinct, shift = 6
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
    return words


cdef inline void try_each(Search* search, const uint32_t* columns, int count) noexcept nogil:
    """Try columns with many levels, one at a time."""
    cdef const Member* members = search.members
    cdef const Totals* shares = search.shares
    cdef Totals* bins = search.bins
    cdef uint32_t* ranks
    cdef Py_ssize_t distinct, c, i
    for c in range(count):
        if level_count(search, columns[c]) <= LEVELS_PER_ROW * search.size:
            try_levels(search, columns + c, 1)
            continue
        ranks = spare(search, BY_RANK, columns + c, 1).ranks
        distinct = rank_members(search, columns[c], ranks)
        for i in range(search.size):
            add_to(bins + ranks[i], shares[members[i].sample])
        score_bins(search, distinct, 1)


cdef inline void try_columns(Search* search, const uint32_t* columns, Py_ssize_t count) noexcept nogil:
    """Try the columns in order. Among equal gains the first column wins."""
    cdef Py_ssize_t few = min(<Py_ssize_t>WIDE_LEVELS, search.size * search.size // 4)
    cdef Attempt otherwise = try_pairs if search.size <= SMALL_NODE else try_each, attempt
    cdef int some
    while count:
        some = <int>min(count, <Py_ssize_t>WIDE)
        attempt = try_levels if most_levels(search, columns, some) <= few else otherwise
        attempt(search, columns, some)
        columns += some
        count -= some


cdef inline uint32_t code_with_rank(const Search* search, uint32_t column, Py_ssize_t rank) noexcept nogil:
    cdef const uint32_t* ranks = search.candidates[search.kept].ranks
    cdef Py_ssize_t member = 0
    while ranks[member] != rank:
        member += 1
    return code_of(search, member, column)


cdef inline Split best_split(const Search* search) noexcept nogil:
    """Return the split that has the best score, which must not be 0."""
    cdef const Candidates* kept = &search.candidates[search.kept]
    cdef Py_ssize_t lane = (~search.score >> search.row_bits) & (WIDE - 1), k = 0, i
    cdef Py_ssize_t rows = ~search.score & ((1LL << search.row_bits) - 1)
    cdef const Totals* lefts = kept.lefts + lane
    cdef uint32_t gap = 0xFFFFFFFFU
    cdef Split split
    while rows_of(search, lefts[k * kept.width]) != rows:
        k += 1
    split.column = kept.columns[lane]
    split.left = lefts[k * kept.width]
    if kept.way == BY_LEVEL:
        split.last_left = <uint32_t>k
        while rows_of(search, lefts[k * kept.width]) == rows:
            k += 1
        split.first_right = <uint32_t>k
    elif kept.way == BY_RANK:
        split.last_left = code_with_rank(search, split.column, k)
        split.first_right = code_with_rank(search, split.column, k + 1)
    else:
        split.last_left = code_of(search, k, split.column)
        for i in range(search.size):  # codes on the left wrap round to the top
            gap = min(gap, <uint32_t>(code_of(search, i, split.column) - split.last_left - 1))
        split.first_right = split.last_left + 1 + gap
    return split
