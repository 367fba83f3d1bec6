"""Second-order entropy: how an edge's orientation depends on that of another at a distance and direction.

The pairs whose orientations differ by one `turn` fill one table of distance by direction, which fits the
first-level cache. The reversed pairs fill the same table, rotated, so each pair is visited once. Cells are
found in vector lanes; only the addition to the cell is done pair by pair.
"""

from libc.math cimport NAN, fabsf, log2, sqrtf
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from mscfast._core.gabor cimport ORIENTATIONS
from mscfast._core.lanes cimport CACHE_LINE, line_start


cdef enum:
    NEAREST = 20
    DISTANCES = 220
    DIRECTIONS = 48
    CELLS = 10560  # DISTANCES × DIRECTIONS
    GROUP = 16  # partners are taken in whole groups, so that no loop has a remainder
    BATCH = 256
    FLUSH = 1048576  # pairs between moves from floats to doubles

cdef struct Edges:  # by orientation, then along the picture's longer side; each orientation ends in padding
    float* x
    float* y
    float* strength
    const float* along
    Py_ssize_t start[ORIENTATIONS]
    Py_ssize_t stop[ORIENTATIONS]

cdef struct Tables:
    float recent[CELLS + DIRECTIONS]  # the last row takes the pairs that are too near or too far
    uint32_t cell[BATCH]
    float weight[BATCH]
    double of_turn[CELLS]
    double total[CELLS]
    double weighted_logs[CELLS]
    Py_ssize_t pending


cdef inline void locate(
    const float* x, const float* y, const float* strength, int count,
    float x0, float y0, float strength0, int32_t rotation, uint32_t* cell, float* weight,
) noexcept nogil:
    """Find each partner's cell.

    The quartic stands for atan(slope) / 7.5° + ½. It puts every whole offset under 240 pixels on the right side
    of each border, by at least 1e-4.
    """
    cdef float dx, dy, ax, ay, slope
    cdef int32_t direction
    cdef uint32_t distance, turned
    cdef int j
    for j in range(count):
        dx, dy = x[j] - x0, y[j] - y0
        ax, ay = fabsf(dx), fabsf(dy)
        distance = <uint32_t>(<int32_t>(sqrtf(dx * dx + dy * dy) + <float>0.5) - NEAREST)
        slope = min(ax, ay) / max(ax, ay)
        direction = <int32_t>(<float>0.49966287 + slope * (<float>7.6416912 + slope * (
            <float>0.036130688 + slope * (<float>-2.9331533 + slope * <float>1.2669890))))
        direction = 12 - direction if ay > ax else direction
        direction = 24 - direction if dx < 0 else direction
        direction = 48 - direction if dy < 0 else direction
        turned = <uint32_t>(direction + rotation)
        turned = min(turned, <uint32_t>(turned - DIRECTIONS))
        cell[j] = min(distance, <uint32_t>DISTANCES) * DIRECTIONS + turned
        weight[j] = strength[j] * strength0


cdef inline void flush(Tables* tables) noexcept nogil:
    cdef int cell
    for cell in range(CELLS):
        tables.of_turn[cell] += tables.recent[cell]
        tables.recent[cell] = 0
    tables.pending = 0


cdef inline void add_pairs(const Edges* edges, int own, int other, Tables* tables) noexcept nogil:
    """Add every pair of an edge of one orientation and an edge of another, or a later one of the same."""
    cdef Py_ssize_t low = edges.start[other], high = low, stop = edges.stop[other], i, j
    cdef int count, group, k
    for i in range(edges.start[own], edges.stop[own]):
        while low < stop and edges.along[low] <= edges.along[i] - (NEAREST + DISTANCES):
            low += 1
        while high < stop and edges.along[high] < edges.along[i] + (NEAREST + DISTANCES):
            high += 1
        j = i + 1 if own == other else low
        tables.pending += high - j
        while j < high:
            count = <int>min(high - j + GROUP - 1, <Py_ssize_t>BATCH) & -GROUP
            locate(
                edges.x + j, edges.y + j, edges.strength + j, count,
                edges.x[i], edges.y[i], edges.strength[i], 2 * own, tables.cell, tables.weight,
            )
            for group in range(count // GROUP):
                for k in range(GROUP):
                    tables.recent[tables.cell[group * GROUP + k]] += tables.weight[group * GROUP + k]
            j += count
        if tables.pending > FLUSH:
            flush(tables)


cdef inline void add_turn(Tables* tables, int turn) noexcept nogil:
    """Add the table of a turn, and that of the opposite turn, to each cell's total and Σ w log w."""
    cdef const double* row
    cdef double weight, weighted_log
    cdef int distance, direction, reverse, cell
    for distance in range(DISTANCES):
        cell = distance * DIRECTIONS
        row = tables.of_turn + cell
        for direction in range(DIRECTIONS):
            reverse = (direction + DIRECTIONS // 2 + 2 * turn) % DIRECTIONS
            weight = row[direction]
            if turn % (ORIENTATIONS // 2) == 0:  # its own opposite
                weight += row[reverse]
            if weight > 0:
                weighted_log = weight * log2(weight)
                tables.total[cell + direction] += weight
                tables.weighted_logs[cell + direction] += weighted_log
                if turn % (ORIENTATIONS // 2):
                    tables.total[cell + reverse] += weight
                    tables.weighted_logs[cell + reverse] += weighted_log
    memset(tables.of_turn, 0, sizeof(tables.of_turn))


cdef inline double mean_entropy(const Tables* tables) noexcept nogil:
    cdef double over_distances = 0, over_directions, total
    cdef int distances = 0, directions, distance, cell
    for distance in range(DISTANCES):
        over_directions = directions = 0
        for cell in range(distance * DIRECTIONS, (distance + 1) * DIRECTIONS):
            total = tables.total[cell]
            if total + 1e-5 > 1:
                over_directions += max(total * log2(total) - tables.weighted_logs[cell], 0.0) / total
                directions += 1
        if directions:
            over_distances += over_directions / directions
            distances += 1
    return over_distances / distances if distances else NAN


cdef inline int list_edges(
    const int32_t* strength, const uint8_t* orientation, Py_ssize_t height, Py_ssize_t width, int32_t weakest,
    Edges* edges,
) noexcept nogil:
    """Fill ``edges``, whose ``x`` the caller frees. Return 0, or -1 without memory."""
    cdef Py_ssize_t counts[ORIENTATIONS]
    cdef Py_ssize_t size = 0, line, step, x, y, i
    cdef bint wide = width > height
    cdef int k
    memset(counts, 0, sizeof(counts))
    for i in range(height * width):
        if strength[i] >= weakest:
            counts[orientation[i]] += 1
    for k in range(ORIENTATIONS):
        edges.start[k] = edges.stop[k] = size
        size += counts[k] + GROUP
    edges.x = <float*>calloc(3 * size, sizeof(float))
    if not edges.x:
        return -1
    edges.y = edges.x + size
    edges.strength = edges.y + size
    edges.along = edges.x if wide else edges.y
    for i in range(size):  # padding has no strength, and lies apart from every edge
        edges.x[i] = -1 - <float>(i % GROUP)
    for line in range(max(height, width)):
        for step in range(min(height, width)):
            x, y = (line, step) if wide else (step, line)
            if strength[y * width + x] >= weakest:
                k = orientation[y * width + x]
                i = edges.stop[k]
                edges.x[i], edges.y[i] = <float>x, <float>y
                edges.strength[i] = <float>(strength[y * width + x] * 1e-4)
                edges.stop[k] += 1
    return 0


cdef inline int second_order_entropy(
    const int32_t* strength, const uint8_t* orientation, Py_ssize_t height, Py_ssize_t width, int32_t weakest,
    double* entropy,
) noexcept nogil:
    """Write the entropy over the pixels from ``weakest`` up, or NaN. Return 0, or -1 without memory."""
    cdef void* memory = calloc(sizeof(Tables) + CACHE_LINE, 1)
    cdef Edges edges
    cdef int turn, own
    if not memory or list_edges(strength, orientation, height, width, weakest, &edges):
        free(memory)
        return -1
    cdef Tables* tables = <Tables*>line_start(memory)
    for turn in range(ORIENTATIONS // 2 + 1):
        for own in range(ORIENTATIONS // 2 if turn == ORIENTATIONS // 2 else ORIENTATIONS):
            add_pairs(&edges, own, (own + turn) % ORIENTATIONS, tables)
        flush(tables)
        add_turn(tables, turn)
    entropy[0] = mean_entropy(tables)
    free(edges.x)
    free(memory)
    return 0
