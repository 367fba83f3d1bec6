"""Send rows down grown trees: their predictions, and their curves over a grid of one column."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from mscfast._core.forest_nodes cimport Node, first_above


cdef enum:
    ABREAST = 8  # rows that go down a tree in step, so that the processor overlaps their loads


cdef struct Visit:
    # The rows order[start:stop] reach this node at the grid points low..high-1.
    const Node* node
    uint32_t start
    uint32_t stop
    uint32_t low
    uint32_t high


cdef inline void find_leaves(const Node* root, const double* values, const Node** leaves) noexcept nogil:
    """Take the rows of `values[column, ABREAST]` to their leaves, where a last column of -inf holds them."""
    cdef const Node* at[ABREAST]
    cdef uint32_t moving = 1
    cdef Py_ssize_t r
    for r in range(ABREAST):
        at[r] = root
    while moving:
        for _ in range(2):
            for r in range(ABREAST):
                at[r] += <size_t>at[r].to_left + ((values + r)[<size_t>at[r].column * ABREAST] > at[r].number)
        moving = 0
        for r in range(ABREAST):
            moving |= at[r].to_left
    for r in range(ABREAST):
        leaves[r] = at[r]


def sum_leaves(
    const Node[::1] nodes, const Py_ssize_t[::1] roots, const float[:, ::1] values,
    const uint8_t[:, :] voters, Py_ssize_t start, Py_ssize_t stop, double[:, ::1] sums,
):
    """Add up the leaves of rows `start..stop` in every tree, or in those that `voters[tree, row]` marks.

    The trees are taken in as many equal runs as `sums[run, row]` has.
    """
    cdef Py_ssize_t columns = values.shape[1], tree, group, first, r, j
    cdef Py_ssize_t groups = (stop - start + ABREAST - 1) // ABREAST
    cdef double[:, :, ::1] abreast = np.empty((groups, columns + 1, ABREAST))
    cdef const Node* leaves[ABREAST]
    cdef double* run
    cdef bint all_vote = voters is None
    with nogil:
        for group in range(groups):
            for r in range(ABREAST):
                for j in range(columns):
                    abreast[group, j, r] = values[min(start + group * ABREAST + r, stop - 1), j]
                abreast[group, columns, r] = -INFINITY
        for tree in range(roots.shape[0]):
            run = &sums[tree * sums.shape[0] // roots.shape[0], 0]
            for group in range(groups):
                find_leaves(&nodes[roots[tree]], &abreast[group, 0, 0], leaves)
                first = start + group * ABREAST
                for r in range(min(<Py_ssize_t>ABREAST, stop - first)):
                    run[first + r] += leaves[r].number * (1 if all_vote else voters[tree, first + r])


cdef inline uint32_t part_rows(uint32_t* order, Visit visit, const float* values) noexcept nogil:
    """Put the rows that go left before the others, and return where those start."""
    cdef double threshold = visit.node.number
    cdef Py_ssize_t left = visit.start, i
    cdef uint32_t row
    for i in range(visit.start, visit.stop):
        row = order[i]
        order[i] = order[left]
        order[left] = row
        left += values[row] <= threshold
    return <uint32_t>left


cdef void add_steps(
    const Node* root, const float* by_column, Py_ssize_t size, uint32_t column, const double* grid,
    Py_ssize_t points, uint32_t* order, Visit* pending, double* steps,
) noexcept nogil:
    """Add one tree's leaves to `steps[point, row]`, as changes from one grid point to the next.

    A split on `column` divides the grid and sends all rows both ways. Any other divides the rows.
    """
    cdef Py_ssize_t waiting = 1, i
    cdef Visit left, right
    cdef Node node
    cdef uint32_t cut
    pending[0] = Visit(root, 0, <uint32_t>size, 0, <uint32_t>points)
    while waiting:
        waiting -= 1
        left = pending[waiting]
        node = left.node[0]
        if not node.to_left:
            for i in range(left.start, left.stop):
                steps[left.low * size + order[i]] += node.number
                steps[left.high * size + order[i]] -= node.number
            continue
        right = left
        if node.column == column:
            cut = <uint32_t>first_above(grid + left.low, left.high - left.low + 1, node.number)
            left.high = right.low = left.low + cut
        else:
            left.stop = right.start = part_rows(order, left, by_column + node.column * size)
        left.node += node.to_left
        right.node = left.node + 1
        pending[waiting] = right
        waiting += (right.start < right.stop) & (right.low < right.high)
        pending[waiting] = left
        waiting += (left.start < left.stop) & (left.low < left.high)


def sum_curves(
    const Node[::1] nodes, const Py_ssize_t[::1] roots, const float[:, ::1] by_column, uint32_t column,
    const double[::1] grid, double[:, ::1] sums,
):
    """Set `sums[row, point]` to the sum of the row's leaves with `column` at `grid[point]`, which ascends."""
    cdef Py_ssize_t size = by_column.shape[1], points = grid.shape[0], tree, row, point
    cdef double[:, ::1] steps = np.empty((points + 1, size))
    cdef uint32_t[::1] order = np.arange(size, dtype=np.uint32)
    # Each waiting visit took at least one row or one grid point from the visit that went on.
    cdef double[::1] pending = np.empty((size + points + 1) * sizeof(Visit) // sizeof(double))
    with nogil:
        memset(&steps[0, 0], 0, (points + 1) * size * sizeof(double))
        for tree in range(roots.shape[0]):
            add_steps(
                &nodes[roots[tree]], &by_column[0, 0], size, column, &grid[0], points, &order[0],
                <Visit*>&pending[0], &steps[0, 0],
            )
        for row in range(size):
            sums[row, 0] = steps[0, row]
            for point in range(1, points):
                sums[row, point] = sums[row, point - 1] + steps[point, row]
