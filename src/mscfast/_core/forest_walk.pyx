"""Send rows down grown trees: predictions, and predictions with some columns changed.

Many walks advance in turn, one step each, without a branch, so the processor overlaps their loads. A walk
stands for all the changed copies of its row that have come the same way, and forks where they part.
"""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from mscfast._core.forest_nodes cimport Node, first_above


cpdef enum:
    COPIES = 64  # shuffled copies of a row that one walk can stand for

cdef enum:
    BLOCK = 256  # rows that go down a tree together
    SHUFFLED_BLOCK = 64  # the same, where each has COPIES running sums


cdef struct Walk:
    uint32_t node
    uint32_t row  # within the block
    uint64_t copies  # a set of shuffles, or a range of grid points as stop << 32 | start


cdef struct Walker:
    const Node* tree
    const float* values  # of the block's rows
    Py_ssize_t columns
    const uint8_t* changed  # by column
    Walk* moving
    Walk* halted


cdef uint64_t BIT[COPIES]
for _copy in range(COPIES):
    BIT[_copy] = 1ULL << <int>_copy


cdef inline Py_ssize_t advance(const Walker* walker, Py_ssize_t count) noexcept nogil:
    """Move `count` walks on until each is halted at a leaf or a split on a changed column."""
    cdef const Node* tree = walker.tree
    cdef const float* values = walker.values
    cdef const uint8_t* changed = walker.changed
    cdef Walk* moving = walker.moving
    cdef Walk* halted = walker.halted
    cdef Py_ssize_t columns = walker.columns, total = count, kept, halts, k
    cdef Node node
    cdef Walk walk
    while count:
        kept = 0
        for k in range(count):
            walk = moving[k]
            node = tree[walk.node]
            halts = (node.left == 0) | changed[node.column]
            halted[k - kept] = walk
            walk.node = node.left + (values[walk.row * columns + node.column] > node.number)
            moving[kept] = walk
            kept += 1 - halts
        halted += count - kept
        count = kept
    return total


cdef inline Py_ssize_t start_walks(Walker* walker, Py_ssize_t rows, uint64_t copies) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(rows):
        walker.moving[row] = Walk(0, <uint32_t>row, copies)
    return rows


cdef inline Py_ssize_t leaves_first(Walker* walker, Py_ssize_t count) noexcept nogil:
    """Put the halted walks that are at leaves in `moving`, close up the rest, and count the former."""
    cdef Py_ssize_t leaves = 0, k
    cdef Walk walk
    for k in range(count):
        walk = walker.halted[k]
        walker.moving[leaves] = walk
        walker.halted[k - leaves] = walk
        leaves += walker.tree[walk.node].left == 0
    return leaves


cdef object open_walker(Walker* walker, const uint8_t[::1] changed, Py_ssize_t most_walks):
    """Set a walker up. The result owns its memory."""
    cdef uint64_t[:, ::1] memory = np.empty((2, 2 * (most_walks + 1)), np.uint64)
    walker.columns = changed.shape[0]
    walker.changed = &changed[0]
    walker.moving = <Walk*>&memory[0, 0]
    walker.halted = <Walk*>&memory[1, 0]
    return memory, changed


def sum_leaves(
    const Node[::1] nodes, const Py_ssize_t[::1] roots, const float[:, ::1] values,
    const uint8_t[:, ::1] voters, Py_ssize_t start, Py_ssize_t stop, double[::1] sums,
):
    """Add to `sums[start:stop]` each row's leaf in every tree, or in those that `voters[tree, row]` marks."""
    cdef Walker walker
    cdef Py_ssize_t tree, first, rows, count, k
    cdef bint all_vote = voters is None
    _memory = open_walker(&walker, np.zeros(values.shape[1], np.uint8), BLOCK)
    with nogil:
        for tree in range(roots.shape[0]):
            walker.tree = &nodes[roots[tree]]
            first = start
            while first < stop:
                rows = min(<Py_ssize_t>BLOCK, stop - first)
                walker.values = &values[first, 0]
                count = 0
                for k in range(rows):
                    walker.moving[count] = Walk(0, <uint32_t>k, 0)
                    count += 1 if all_vote else voters[tree, first + k]
                for k in range(advance(&walker, count)):
                    sums[first + walker.halted[k].row] += walker.tree[walker.halted[k].node].number
                first += rows


cdef inline uint64_t copies_up_to(const double* values, double threshold) noexcept nogil:
    cdef uint64_t copies = 0
    cdef int c
    for c in range(COPIES):
        copies |= BIT[c] & -<uint64_t>(values[c] <= threshold)
    return copies


cdef inline void add_to_copies(double* sums, uint64_t copies, double value) noexcept nogil:
    cdef int c
    for c in range(COPIES):
        sums[c] += value if copies & BIT[c] else 0.0


cdef void sum_shuffled(
    Walker* walker, Py_ssize_t rows, const double* donated, const Py_ssize_t* places, double* sums
) noexcept nogil:
    """Add one tree's leaves to `sums[row, copy]`. A changed column has `donated[places[column], row, copy]`."""
    cdef Py_ssize_t count = start_walks(walker, rows, ~0ULL), leaves, forks, k
    cdef uint64_t left
    cdef Node node
    cdef Walk walk
    while count:
        leaves = leaves_first(walker, advance(walker, count))
        for k in range(leaves):
            walk = walker.moving[k]
            add_to_copies(sums + walk.row * COPIES, walk.copies, walker.tree[walk.node].number)
        forks, count = count - leaves, 0
        for k in range(forks):
            walk = walker.halted[k]
            node = walker.tree[walk.node]
            left = walk.copies & copies_up_to(
                donated + (places[node.column] * SHUFFLED_BLOCK + walk.row) * COPIES, node.number
            )
            walker.moving[count] = Walk(node.left, walk.row, left)
            count += left != 0
            walker.moving[count] = Walk(node.left + 1, walk.row, walk.copies ^ left)
            count += left != walk.copies


def shuffled_losses(
    const Node[::1] nodes, const Py_ssize_t[::1] roots, const float[:, ::1] values, const double[::1] y,
    const double[::1] predicted, const Py_ssize_t[::1] group, const uint32_t[:, ::1] shuffles,
    bint squared, Py_ssize_t start, Py_ssize_t stop,
):
    """Return, for each of up to COPIES shuffles, how much the summed error of rows `start..stop` rises.

    In shuffle s, row i takes the columns of `group` from row `shuffles[s, i]`.
    """
    cdef Py_ssize_t copies = shuffles.shape[0], trees = roots.shape[0], first = start, rows, tree, g, row, c
    cdef Py_ssize_t[::1] places = np.full(values.shape[1], -1, np.intp)
    cdef double[:, :, ::1] donated = np.zeros((group.shape[0], SHUFFLED_BLOCK, COPIES))
    cdef double[:, ::1] sums = np.empty((SHUFFLED_BLOCK, COPIES))
    cdef double[::1] rises = np.zeros(copies)
    cdef double error, before
    cdef Walker walker
    for g in range(group.shape[0]):
        places[group[g]] = g
    _memory = open_walker(&walker, (np.asarray(places) >= 0).view(np.uint8), SHUFFLED_BLOCK * COPIES)
    with nogil:
        while first < stop:
            rows = min(<Py_ssize_t>SHUFFLED_BLOCK, stop - first)
            walker.values = &values[first, 0]
            for g in range(group.shape[0]):
                for c in range(COPIES):
                    for row in range(rows):
                        donated[g, row, c] = values[shuffles[min(c, copies - 1), first + row], group[g]]
            memset(&sums[0, 0], 0, rows * COPIES * sizeof(double))
            for tree in range(trees):
                walker.tree = &nodes[roots[tree]]
                sum_shuffled(&walker, rows, &donated[0, 0, 0], &places[0], &sums[0, 0])
            for row in range(rows):
                before = fabs(predicted[first + row] - y[first + row])
                for c in range(copies):
                    error = fabs(sums[row, c] / trees - y[first + row])
                    rises[c] += (error - before) * (error + before if squared else 1.0)
            first += rows
    return np.asarray(rises)


cdef void sum_steps(
    Walker* walker, Py_ssize_t rows, const double* grid, Py_ssize_t points, double* steps
) noexcept nogil:
    """Add one tree's leaves to `steps[row, point]`, as changes from one grid point to the next."""
    cdef Py_ssize_t count = start_walks(walker, rows, <uint64_t>points << 32), leaves, forks, k
    cdef uint64_t low, high, cut
    cdef Node node
    cdef Walk walk
    while count:
        leaves = leaves_first(walker, advance(walker, count))
        for k in range(leaves):
            walk = walker.moving[k]
            node = walker.tree[walk.node]
            steps[walk.row * (points + 1) + <uint32_t>walk.copies] += node.number
            steps[walk.row * (points + 1) + (walk.copies >> 32)] -= node.number
        forks, count = count - leaves, 0
        for k in range(forks):
            walk = walker.halted[k]
            node = walker.tree[walk.node]
            low, high = <uint32_t>walk.copies, walk.copies >> 32
            cut = min(max(<uint64_t>first_above(grid, points + 1, node.number), low), high)
            walker.moving[count] = Walk(node.left, walk.row, cut << 32 | low)
            count += low < cut
            walker.moving[count] = Walk(node.left + 1, walk.row, high << 32 | cut)
            count += cut < high


def sum_curves(
    const Node[::1] nodes, const Py_ssize_t[::1] roots, const float[:, ::1] values, Py_ssize_t column,
    const double[::1] grid, Py_ssize_t start, Py_ssize_t stop, double[:, ::1] sums,
):
    """Set `sums[row, point]` to the sum of the row's leaves with `column` at `grid[point]`, which ascends."""
    cdef Py_ssize_t points = grid.shape[0], first = start, rows, tree, row, point
    cdef Py_ssize_t block = max(1, min(<Py_ssize_t>BLOCK, 65536 // points))
    cdef double[:, ::1] steps = np.empty((block, points + 1))
    cdef double total
    cdef Walker walker
    _memory = open_walker(&walker, (np.arange(values.shape[1]) == column).view(np.uint8), block * points)
    with nogil:
        while first < stop:
            rows = min(block, stop - first)
            walker.values = &values[first, 0]
            memset(&steps[0, 0], 0, rows * (points + 1) * sizeof(double))
            for tree in range(roots.shape[0]):
                walker.tree = &nodes[roots[tree]]
                sum_steps(&walker, rows, &grid[0], points, &steps[0, 0])
            for row in range(rows):
                total = 0
                for point in range(points):
                    total += steps[row, point]
                    sums[first + row, point] = total
            first += rows
