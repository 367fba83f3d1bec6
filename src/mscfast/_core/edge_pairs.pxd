"""Second-order entropy: how an edge's orientation depends on that of another at a distance and direction.

The pairs of two given orientations fill one table of direction by distance, which fits the first-level cache.
The reversed pairs would fill the same table, rotated, so each pair is visited once. That takes one look-up of
its offset's cell, and one addition.
"""

from libc.math cimport NAN, fabsf, log2, sqrtf
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memset

from mscfast._core.gabor cimport ORIENTATIONS


cdef enum:
    NEAREST = 20
    DISTANCES = 220
    DIRECTIONS = 48
    CELLS = 10560  # DIRECTIONS × DISTANCES
    SPARE = 64  # cells for the pairs that are too near or too far; one alone would make them wait in line
    GROUP = 8  # edges that go through their partners together
    FLUSH = 1048576  # most pairs between moves from floats to doubles

ctypedef const uint16_t* Cells

cdef struct Edge:
    int32_t place  # along the longer side, then across; places differ by their offset's index
    float strength

cdef struct Pairs:
    float recent[CELLS + SPARE]
    double of_turn[CELLS]  # the pairs whose orientations differ by one turn
    double total[CELLS]
    double weighted_logs[CELLS]
    Py_ssize_t start[ORIENTATIONS + 1]  # of each orientation's edges, which fill whole groups
    Edge* edges
    Cells* seen_from  # for each edge, its partners' cells by their place
    int32_t reach  # places this far apart are too far


cdef inline uint16_t offset_cell(float dx, float dy, int32_t spare) noexcept nogil:
    """Return the cell of an offset, in a way that vectorises.

    The quartic stands for atan(slope) / 7.5° + ½. It puts every whole offset under 240 pixels on the right
    side of each border, by at least 1e-4.
    """
    cdef float ax = fabsf(dx), ay = fabsf(dy), slope = min(ax, ay) / max(ax, ay, <float>1)
    cdef int32_t distance = <int32_t>(sqrtf(dx * dx + dy * dy) + <float>0.5) - NEAREST
    cdef int32_t direction = <int32_t>(<float>0.49966287 + slope * (<float>7.6416912 + slope * (
        <float>0.036130688 + slope * (<float>-2.9331533 + slope * <float>1.2669890))))
    direction = 12 - direction if ay > ax else direction
    direction = 24 - direction if dx < 0 else direction
    direction = 48 - direction if dy < 0 else direction
    direction = 0 if direction == 48 else direction
    return <uint16_t>(direction * DISTANCES + distance if <unsigned>distance < DISTANCES else CELLS + spare)


cdef inline void fill_cells(uint16_t* cell_of, int length, int breadth, bint wide) noexcept nogil:
    """Fill the table of all offsets, around the zero offset that ``cell_of`` points to."""
    cdef uint16_t* row
    cdef int along, across
    for along in range(1 - length, length):
        row = cell_of + along * (2 * breadth - 1)
        for across in range(1 - breadth, breadth):
            row[across] = offset_cell(
                <float>(along if wide else across), <float>(across if wide else along),
                (9 * along + across) & (SPARE - 1),
            )


cdef inline void add_group(
    Pairs* pairs, Py_ssize_t first, float share, Py_ssize_t low, Py_ssize_t high
) noexcept nogil:
    """Add the pairs of the group from ``first`` and the edges from ``low`` to ``high``."""
    cdef const Edge* edges = pairs.edges
    cdef Cells cells[GROUP]
    cdef float strengths[GROUP]
    cdef Py_ssize_t place, j
    cdef float strength
    cdef int i
    for i in range(GROUP):
        cells[i] = pairs.seen_from[first + i]
        strengths[i] = share * edges[first + i].strength
    for j in range(low, high):
        place, strength = edges[j].place, edges[j].strength
        for i in range(GROUP):
            pairs.recent[cells[i][place]] += strengths[i] * strength


cdef inline void flush(Pairs* pairs, int own) noexcept nogil:
    """Move the recent pairs to their turn's table, where direction counts from the ``own`` orientation."""
    cdef double* row
    cdef int direction, distance
    for direction in range(DIRECTIONS):
        row = pairs.of_turn + (direction + 2 * own) % DIRECTIONS * DISTANCES
        for distance in range(DISTANCES):
            row[distance] += pairs.recent[direction * DISTANCES + distance]
    memset(pairs.recent, 0, sizeof(pairs.recent))


cdef inline void add_pairs(Pairs* pairs, int own, int other) noexcept nogil:
    """Add every pair of an edge of one orientation and an edge of another, or a later one of the same."""
    cdef const Edge* edges = pairs.edges
    cdef Py_ssize_t first = pairs.start[own], low = pairs.start[other], stop = pairs.start[other + 1]
    cdef Py_ssize_t high = low, pending = 0
    while first < pairs.start[own + 1]:
        while low < stop and edges[low].place <= edges[first].place - pairs.reach:
            low += 1
        while high < stop and edges[high].place < edges[first + GROUP - 1].place + pairs.reach:
            high += 1
        if own == other:  # within a group, each pair comes in both orders
            low = first + GROUP
            add_group(pairs, first, 0.5, first, low)
        add_group(pairs, first, 1, low, high)
        pending += GROUP * (high - low + 1)
        first += GROUP
        if pending > FLUSH:
            flush(pairs, own)
            pending = 0
    if pending:
        flush(pairs, own)


cdef inline void add_turn(Pairs* pairs, int turn) noexcept nogil:
    """Add the table of a turn, and that of the opposite turn, to each cell's total and Σ w log w."""
    cdef bint own_opposite = turn % (ORIENTATIONS // 2) == 0
    cdef double weight, weighted_log
    cdef int cell, reverse
    for cell in range(CELLS):
        reverse = (cell + (DIRECTIONS // 2 + 2 * turn) * DISTANCES) % CELLS
        weight = pairs.of_turn[cell] + (pairs.of_turn[reverse] if own_opposite else 0)
        if weight > 0:
            weighted_log = weight * log2(weight)
            pairs.total[cell] += weight
            pairs.weighted_logs[cell] += weighted_log
            if not own_opposite:
                pairs.total[reverse] += weight
                pairs.weighted_logs[reverse] += weighted_log
    memset(pairs.of_turn, 0, sizeof(pairs.of_turn))


cdef inline double mean_entropy(const Pairs* pairs) noexcept nogil:
    cdef double over_distances = 0, over_directions, total
    cdef int distances = 0, directions, distance, direction, cell
    for distance in range(DISTANCES):
        over_directions = directions = 0
        for direction in range(DIRECTIONS):
            cell = direction * DISTANCES + distance
            total = pairs.total[cell]
            if total + 1e-5 > 1:
                over_directions += max(total * log2(total) - pairs.weighted_logs[cell], 0.0) / total
                directions += 1
        if directions:
            over_distances += over_directions / directions
            distances += 1
    return over_distances / distances if distances else NAN


cdef inline int list_edges(
    const int32_t* strength, const uint8_t* orientation, int height, int width, int32_t weakest,
    Cells cell_of, Pairs* pairs,
) noexcept nogil:
    """Allocate and list the edges by orientation, then by place. Return 0, or -1 without memory."""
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
            i = across * width + along if width > height else along * width + across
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


cdef inline int second_order_entropy(
    const int32_t* strength, const uint8_t* orientation, int height, int width, int32_t weakest,
    double* entropy,
) noexcept nogil:
    """Write the entropy over the pixels from ``weakest`` up, or NaN. Return 0, or -1 without memory."""
    cdef Py_ssize_t offsets = (2 * height - 1) * (2 * width - 1)
    cdef uint16_t* cells = <uint16_t*>malloc(offsets * sizeof(uint16_t))
    cdef Pairs* pairs = <Pairs*>calloc(1, sizeof(Pairs))
    cdef int status = -1, turn, own
    if cells and pairs:
        fill_cells(cells + offsets // 2, max(height, width), min(height, width), width > height)
        status = list_edges(strength, orientation, height, width, weakest, cells + offsets // 2, pairs)
    if status == 0:
        for turn in range(ORIENTATIONS // 2 + 1):
            for own in range(ORIENTATIONS // 2 if turn == ORIENTATIONS // 2 else ORIENTATIONS):
                add_pairs(pairs, own, (own + turn) % ORIENTATIONS)
            add_turn(pairs, turn)
        entropy[0] = mean_entropy(pairs)
        free(pairs.edges)
    free(cells)
    free(pairs)
    return status
