"""Exact Shapley values of grown trees, by Gauss-Legendre quadrature, with rows across vector lanes.

Take a leaf, and a column j that is tested on the way to it. Let c be the share of the training weight that
passes those tests, and s be 1 if the row passes them, else 0. With f_j(t) = c (1 - t) + s t, the leaf adds

    prediction * integral from 0 to 1 of (s - c) / f_i(t) * product over j of f_j(t) dt

to the value of column i. The integrand is a polynomial of lower degree than the number of columns on the way,
so half as many quadrature points integrate it exactly. The products are carried down the tree and their sums
back up; each split credits its column with the change that it makes to (s - c) / f(t).
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport uint32_t

from mscfast._core.forest_nodes cimport Node

HISTORY = np.dtype([("low", np.float64), ("high", np.float64), ("share", np.float64)])


cpdef enum:
    BLOCK = 32  # rows that go through a tree together


cdef struct History:
    # What the splits above a split asked of its column: a value above `low` and up to `high`, which `share`
    # of the training weight had.
    double low
    double high
    double share


cdef struct Visit:
    Py_ssize_t node
    double* own  # points x BLOCK: the products on the way down, and their sums over leaves on the way up
    int children_done


cdef struct Explainer:
    const Node* nodes
    const double* covers
    const History* histories
    const double* points
    const double* weights
    Py_ssize_t count  # of points
    double* levels  # points x BLOCK for each depth
    double* credits  # points x 4 for each depth
    Visit* visits


def trace_histories(const Node[::1] nodes, const double[::1] covers):
    """Return each split's history, the greatest depth, and the most columns on the way to any leaf."""
    cdef Py_ssize_t size = nodes.shape[0], node, left, child, above
    found = np.empty(size, HISTORY)
    cdef History[::1] histories = found
    cdef uint32_t[::1] to_parent = np.zeros(size, np.uint32)
    cdef uint32_t[::1] depths = np.zeros(size, np.uint32), columns = np.zeros(size, np.uint32)
    cdef History history
    cdef bint is_new
    with nogil:
        for node in range(size):
            if not nodes[node].to_left:
                continue
            child = node
            while to_parent[child] and nodes[child - to_parent[child]].column != nodes[node].column:
                child -= to_parent[child]
            above = child - to_parent[child]
            history = History(-INFINITY, INFINITY, 1)
            is_new = above == child
            if not is_new:
                history = histories[above]
                history.share *= covers[child] / covers[above]
                if to_parent[child] == nodes[above].to_left:
                    history.high = min(history.high, nodes[above].number)
                else:
                    history.low = max(history.low, nodes[above].number)
            histories[node] = history
            left = node + nodes[node].to_left
            for child in range(left, left + 2):
                to_parent[child] = <uint32_t>(child - node)
                depths[child] = depths[node] + 1
                columns[child] = columns[node] + is_new
    return found, int(np.max(depths)), int(np.max(columns))


cdef inline void descend(
    const Explainer* explainer, Py_ssize_t node, const double* values, double* own, double* second,
    double* credits,
) noexcept nogil:
    """Turn a split's products into its left child's, in place, and its right child's. Work out its credits.

    A leaf's products are multiplied by its prediction, which makes them its sums.
    """
    cdef const Node* left = explainer.nodes + node + explainer.nodes[node].to_left
    cdef const double* covers = explainer.covers + node + explainer.nodes[node].to_left
    cdef History history = explainer.histories[node]
    cdef double threshold = explainer.nodes[node].number
    cdef double left_share = covers[0] / explainer.covers[node]
    cdef double right_share = covers[1] / explainer.covers[node]
    cdef double left_leaf = 1 if left[0].to_left else left[0].number
    cdef double right_leaf = 1 if left[1].to_left else left[1].number
    cdef double t, unknown, before, credit, left_failed, left_passed, right_failed, right_passed, product
    cdef double x[BLOCK]
    cdef bint passed
    cdef Py_ssize_t k, r
    for r in range(BLOCK):
        x[r] = values[r]
    for k in range(explainer.count):
        t = explainer.points[k]
        unknown = history.share * (1 - t)
        before = 1 / (unknown + t)
        credit = (1 - history.share) * before
        credits[4 * k] = (1 - history.share * left_share) / (unknown * left_share + t) - credit
        credits[4 * k + 1] = (1 - history.share * right_share) / (unknown * right_share + t) - credit
        credits[4 * k + 2] = -1 / (1 - t) - credit
        left_failed = unknown * left_share * before * left_leaf
        left_passed = (unknown * left_share + t) * before * left_leaf
        right_failed = unknown * right_share * before * right_leaf
        right_passed = (unknown * right_share + t) * before * right_leaf
        for r in range(BLOCK):
            passed = (x[r] > history.low) & (x[r] <= history.high)
            product = own[r]
            own[r] = product * (
                (left_passed if x[r] <= threshold else left_failed) if passed else left_share * left_leaf
            )
            second[r] = product * (
                (right_failed if x[r] <= threshold else right_passed) if passed else right_share * right_leaf
            )
        own += BLOCK
        second += BLOCK


cdef inline void ascend(
    const Explainer* explainer, Py_ssize_t node, const double* values, double* own, const double* second,
    const double* credits, double* shap,
) noexcept nogil:
    """Credit a split's column, and add its right child's sums to its left child's."""
    cdef History history = explainer.histories[node]
    cdef double threshold = explainer.nodes[node].number, left_passed, right_passed, failed
    cdef double if_left[BLOCK]
    cdef double if_right[BLOCK]
    cdef Py_ssize_t k, r
    for r in range(BLOCK):
        if_left[r] = if_right[r] = 0
    for k in range(explainer.count):
        left_passed = credits[4 * k] * explainer.weights[k]
        right_passed = credits[4 * k + 1] * explainer.weights[k]
        failed = credits[4 * k + 2] * explainer.weights[k]
        for r in range(BLOCK):
            if_left[r] += left_passed * own[r] + failed * second[r]
            if_right[r] += failed * own[r] + right_passed * second[r]
            own[r] += second[r]
        own += BLOCK
        second += BLOCK
    for r in range(BLOCK):
        shap[r] += (
            (if_left[r] if values[r] <= threshold else if_right[r])
            if (values[r] > history.low) & (values[r] <= history.high) else 0
        )


cdef void explain_tree(
    const Explainer* explainer, Py_ssize_t root, const double* values, double* shap
) noexcept nogil:
    """Add one tree's values to `shap[column, BLOCK]`, for the rows of `values[column, BLOCK]`."""
    cdef Py_ssize_t width = explainer.count * BLOCK, depth = 0, child, at
    cdef Visit* visit
    cdef double* second
    cdef double* credits
    if not explainer.nodes[root].to_left:
        return
    for at in range(width):
        explainer.levels[at] = 1
    explainer.visits[0] = Visit(root, explainer.levels, 0)
    while depth >= 0:
        visit = explainer.visits + depth
        second = explainer.levels + (depth + 1) * width
        credits = explainer.credits + depth * explainer.count * 4
        at = <Py_ssize_t>explainer.nodes[visit.node].column * BLOCK
        if visit.children_done == 2:
            ascend(explainer, visit.node, values + at, visit.own, second, credits, shap + at)
            depth -= 1
            continue
        if visit.children_done == 0:
            descend(explainer, visit.node, values + at, visit.own, second, credits)
        child = visit.node + explainer.nodes[visit.node].to_left + visit.children_done
        if explainer.nodes[child].to_left:
            depth += 1
            visit[1].node = child
            visit[1].own = second if visit.children_done else visit.own
            visit[1].children_done = 0
        visit.children_done += 1


def sum_shap(
    const Node[::1] nodes, const Py_ssize_t[::1] roots, const double[::1] covers,
    const History[::1] histories, Py_ssize_t depth, const double[::1] points, const double[::1] weights,
    const float[:, ::1] values, double[:, ::1] sums,
):
    """Set `sums[row, column]` to the sum of the trees' values. The quadrature is on the interval 0 to 1."""
    cdef Py_ssize_t size = values.shape[0], columns = values.shape[1], count = points.shape[0]
    cdef Py_ssize_t blocks = (size + BLOCK - 1) // BLOCK, tree, block, row, j
    cdef double[:, :, ::1] abreast = np.zeros((blocks, columns, BLOCK))
    cdef double[:, :, ::1] shap = np.zeros((blocks, columns, BLOCK))
    cdef double[::1] levels = np.empty((depth + 1) * count * BLOCK + 8)
    cdef double[::1] credits = np.empty((depth + 1) * count * 4)
    cdef double[::1] visits = np.empty((depth + 1) * sizeof(Visit) // sizeof(double) + 1)
    cdef Explainer explainer = Explainer(
        &nodes[0], &covers[0], &histories[0], &points[0], &weights[0], count,
        &levels[(-<size_t>&levels[0] & 63) // sizeof(double)], &credits[0], <Visit*>&visits[0],
    )
    with nogil:
        for row in range(size):
            for j in range(columns):
                abreast[row // BLOCK, j, row % BLOCK] = values[row, j]
        for tree in range(roots.shape[0]):
            for block in range(blocks):
                explain_tree(&explainer, roots[tree], &abreast[block, 0, 0], &shap[block, 0, 0])
        for row in range(size):
            for j in range(columns):
                sums[row, j] = shap[row // BLOCK, j, row % BLOCK]
