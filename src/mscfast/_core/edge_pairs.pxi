"""Second-order entropy: how an edge's orientation depends on that of another at a distance and direction.

A pair and its reverse fill tables that differ by a rotation, so each pair is visited once, from the edge that
comes first along the picture's longer side. That takes one look-up of its offset's cell, and one addition.
The pairs of two given orientations reach half of one table of direction by distance, which fits the
first-level cache.
"""

from libc.math cimport NAN, fabsf, log, sqrtf
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memset

from mscfast._core.gabor cimport ORIENTATIONS
from mscfast._core.gaussian cimport logarithm

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define MSC_VOID_APART __attribute__((noinline)) void
    #else
    #define MSC_VOID_APART void
    #endif
    """
    # For a function that needs every register, and so must not be inlined. A .pxd could not hold it.
    ctypedef void void_apart "MSC_VOID_APART"

cdef enum:
    NEAREST = 20
    DISTANCES = 220
    DIRECTIONS = 48
    SPARE = 16  # cells of each direction for pairs that do not count; one alone would make them wait in line
    ROW = DISTANCES + SPARE
    UNWRAPPED = 72  # directions of a half turn that starts at any of the 48
    COPIES = 2  # of each cell, which neighbouring edges take in turn, as they often hit the same one
    RECENT = UNWRAPPED * ROW * COPIES
    GROUP = 10  # edges that go through their partners together
    FLUSH = 1048576  # most pairs between moves from floats to doubles

ctypedef const uint16_t* Cells

cdef struct Edge:
    int32_t place  # along the longer side, then across; places differ by their offset's index
    float strength

cdef struct HalfTurn:  # a view of the recent pairs: indexing an array, not a pointer, saves an instruction
    float cells[25 * ROW][COPIES]

cdef struct Pairs:
    float* recent  # [UNWRAPPED][ROW][COPIES]
    double of_turn[DIRECTIONS][DISTANCES]  # the pairs whose orientations differ by one turn
    double total[DIRECTIONS][DISTANCES]
    double weighted_logs[DIRECTIONS][DISTANCES]
    Py_ssize_t start[ORIENTATIONS + 1]  # of each orientation's edges, which fill whole groups
    Py_ssize_t pending  # pairs in ``recent``
    Edge* edges
    Cells* seen_from  # for each edge, its partners' cells by their place
    int32_t reach  # places this far apart are too far


cdef inline uint16_t offset_cell(int32_t along, int32_t across) noexcept nogil:
    """Return the cell of an offset that is not backward, in a way that vectorises.

    The quartic stands for atan(slope) / 7.5° + ½. It puts every whole offset under 240 pixels on the right
    side of each border, by at least 1e-4.
    """
    cdef float x = <float>along, y = fabsf(<float>across), slope = min(x, y) / max(x, y, <float>1)
    cdef int32_t distance = <int32_t>(sqrtf(x * x + y * y) + <float>0.5) - NEAREST
    cdef int32_t direction = <int32_t>(<float>0.49966287 + slope * (<float>7.6416912 + slope * (
        <float>0.036130688 + slope * (<float>-2.9331533 + slope * <float>1.2669890))))
    direction = 12 - direction if y > x else direction
    direction = 12 - direction if across < 0 else 12 + direction
    if <unsigned>distance >= DISTANCES:
        distance = DISTANCES + ((5 * along + across) & (SPARE - 1))
    return <uint16_t>(direction * ROW + distance)


cdef void fill_cells(uint16_t* cell_of, int length, int breadth) noexcept nogil:
    """Fill the table of all offsets, around the zero offset that ``cell_of`` points to."""
    cdef uint16_t* row
    cdef int along, across
    for along in range(1 - length, length):
        row = cell_of + along * (2 * breadth - 1)
        for across in range(1 - breadth, breadth):
            row[across] = (along & 15) * ROW + DISTANCES + (across & (SPARE - 1))
        if 0 <= along < NEAREST + DISTANCES:
            for across in range(1 - breadth if along else 1, breadth):
                row[across] = offset_cell(along, across)


cdef void_apart add_group(
    Pairs* pairs, int rotation, Py_ssize_t first, Py_ssize_t low, Py_ssize_t high
) noexcept nogil:
    """Add the pairs of the group from ``first`` and the edges from ``low`` to ``high``."""
    cdef const Edge* edges = pairs.edges
    cdef HalfTurn* sums = <HalfTurn*>(pairs.recent + rotation * ROW * COPIES)
    cdef Cells cells[GROUP]
    cdef float strengths[GROUP]
    cdef Py_ssize_t place, j
    cdef float strength
    cdef int i
    for i in range(GROUP):
        cells[i] = pairs.seen_from[first + i]
        strengths[i] = edges[first + i].strength
    for j in range(low, high):
        place, strength = edges[j].place, edges[j].strength
        for i in range(GROUP):
            sums.cells[cells[i][place]][i % COPIES] += strengths[i] * strength
    pairs.pending += GROUP * (high - low)


cdef void flush(Pairs* pairs) noexcept nogil:
    """Move the recent pairs to their turn's table."""
    cdef double* row
    cdef int direction, distance, copy
    for direction in range(UNWRAPPED):
        row = pairs.of_turn[direction % DIRECTIONS]
        for distance in range(DISTANCES):
            for copy in range(COPIES):
                row[distance] += pairs.recent[(direction * ROW + distance) * COPIES + copy]
    memset(pairs.recent, 0, RECENT * sizeof(float))
    pairs.pending = 0


cdef void add_pairs(Pairs* pairs, int own, int other, int rotation) noexcept nogil:
    """Add every pair of an edge of one orientation and a later edge of another, turned by ``rotation``."""
    cdef const Edge* edges = pairs.edges
    cdef Py_ssize_t first = pairs.start[own], low = pairs.start[other], stop = pairs.start[other + 1]
    cdef Py_ssize_t high = low
    while first < pairs.start[own + 1]:
        while low < stop and edges[low].place <= edges[first].place:
            low += 1
        while high < stop and edges[high].place < edges[first + GROUP - 1].place + pairs.reach:
            high += 1
        add_group(pairs, rotation % DIRECTIONS, first, low, high)
        first += GROUP
        if pairs.pending > FLUSH:
            flush(pairs)


cdef void add_turn(Pairs* pairs, int turn) noexcept nogil:
    """Add the table of a turn, and that of the opposite turn, to each cell's total and Σ w ln w."""
    cdef bint own_opposite = turn % (ORIENTATIONS // 2) == 0
    cdef double weights[DISTANCES]
    cdef double weighted_logs[DISTANCES]
    cdef int direction, reverse, distance, side, row
    for direction in range(DIRECTIONS):
        reverse = (direction + DIRECTIONS // 2 + 2 * turn) % DIRECTIONS
        for distance in range(DISTANCES):
            weights[distance] = pairs.of_turn[direction][distance]
            weights[distance] += own_opposite * pairs.of_turn[reverse][distance]
            weighted_logs[distance] = weights[distance] * logarithm(max(weights[distance], 1e-300))
        for side in range(1 if own_opposite else 2):
            row = reverse if side else direction
            for distance in range(DISTANCES):
                pairs.total[row][distance] += weights[distance]
                pairs.weighted_logs[row][distance] += weighted_logs[distance]
    memset(pairs.of_turn, 0, sizeof(pairs.of_turn))


cdef double mean_entropy(const Pairs* pairs) noexcept nogil:
    cdef double over_distances = 0, over_directions, total
    cdef int distances = 0, directions, distance, direction
    for distance in range(DISTANCES):
        over_directions = directions = 0
        for direction in range(DIRECTIONS):
            total = pairs.total[direction][distance]
            if total + 1e-5 > 1:
                over_directions += (
                    max(total * logarithm(total) - pairs.weighted_logs[direction][distance], 0.0) / total
                )
                directions += 1
        if directions:
            over_distances += over_directions / directions
            distances += 1
    return over_distances / distances / log(2.0) if distances else NAN


cdef int list_edges(
    const int32_t* strength, const uint8_t* orientation, int height, int width, int32_t weakest,
    Cells cell_of, Pairs* pairs,
) noexcept nogil:
    """Allocate and list the edges by orientation, then by place. Return 0, or -1 without memory.

    A tall picture is turned on its side, which adds the same to every direction and so changes no entropy.
    """
    cdef Py_ssize_t ends[ORIENTATIONS]
    cdef Py_ssize_t count = 0, i
    cdef int breadth = min(height, width), along, across, k
    memset(ends, 0, sizeof(ends))
    for i in range(height * width):
        if strength[i] >= weakest:
            ends[orientation[i]] += 1
    for k in range(ORIENTATIONS):
        count += (ends[k] + GROUP - 1) // GROUP * GROUP
        ends[k], pairs.start[k + 1] = pairs.start[k], count
    pairs.edges = <Edge*>malloc((count + 1) * (sizeof(Edge) + sizeof(Cells)))
    if not pairs.edges:
        return -1
    pairs.seen_from = <Cells*>(pairs.edges + count)
    pairs.reach = (NEAREST + DISTANCES) * (2 * breadth - 1)
    for along in range(max(height, width)):
        for across in range(breadth):
            i = across * width + along if width > height else along * width + width - 1 - across
            if strength[i] >= weakest:
                k = orientation[i]
                pairs.edges[ends[k]] = Edge(along * (2 * breadth - 1) + across, <float>(strength[i] * 1e-4))
                ends[k] += 1
    for k in range(ORIENTATIONS):
        for i in range(ends[k], pairs.start[k + 1]):
            pairs.edges[i] = Edge(pairs.edges[i - 1].place, 0)
    for i in range(count):
        pairs.seen_from[i] = cell_of - pairs.edges[i].place
    return 0


cdef int second_order_entropy(
    const int32_t* strength, const uint8_t* orientation, int height, int width, int32_t weakest,
    double* entropy,
) noexcept nogil:
    """Write the entropy over the pixels from ``weakest`` up, or NaN. Return 0, or -1 without memory."""
    cdef Py_ssize_t offsets = (2 * height - 1) * (2 * width - 1)
    cdef uint16_t* cells = <uint16_t*>malloc(offsets * sizeof(uint16_t))
    cdef Pairs* pairs = <Pairs*>calloc(1, sizeof(Pairs) + RECENT * sizeof(float))
    cdef int status = -1, turn, own
    if cells and pairs:
        fill_cells(cells + offsets // 2, max(height, width), min(height, width))
        status = list_edges(strength, orientation, height, width, weakest, cells + offsets // 2, pairs)
    if status == 0:
        pairs.recent = <float*>(pairs + 1)
        for turn in range(ORIENTATIONS // 2 + 1):
            for own in range(ORIENTATIONS):
                add_pairs(pairs, own, (own + turn) % ORIENTATIONS, 2 * own)
            for own in range(ORIENTATIONS if turn % (ORIENTATIONS // 2) else 0):  # the other comes first
                add_pairs(pairs, (own + turn) % ORIENTATIONS, own, 2 * own + DIRECTIONS // 2)
            flush(pairs)
            add_turn(pairs, turn)
        entropy[0] = mean_entropy(pairs)
        free(pairs.edges)
    free(cells)
    free(pairs)
    return status
