"""Grow regression trees on a rank-coded table."""

import numpy as np

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.math cimport fabs, frexp, ldexp
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from mscfast._core.forest_nodes cimport Node, first_above
from mscfast._core.forest_splits cimport (
    CANDIDATES, LEVELS_PER_ROW, WIDE, WIDE_LEVELS, Member, Search, Split, Totals,
    as_double, as_whole, best_split, code_of, gain, rows_of, try_columns, weight_of,
)
from mscfast._core.streams cimport GOLDEN, mix, next_below, next_bits, open_stream

NODE = np.dtype([("number", np.float64), ("column", np.uint32), ("to_left", np.uint32)])


cdef enum:
    BATCH = 64  # random draws made together


cdef struct Scale:
    # A subtree keeps its fixed point until its responses or weights shrink below these.
    double least_spread
    uint64_t least_weight
    double gain_unit  # turns a gain back into the units of the data


cdef struct Branch:
    # A node that is still to be grown.
    uint32_t node
    uint32_t depth
    Py_ssize_t start
    Totals totals
    Scale scale


cdef struct Grower:
    Search search
    const float* levels
    Member* everyone
    const double* y
    const double* given_weights  # or NULL
    Py_ssize_t samples
    Py_ssize_t draws
    Py_ssize_t least_split
    Py_ssize_t max_depth
    Py_ssize_t max_features
    uint64_t stream
    double* weights
    Totals* shares
    Member* members  # each node has a stretch of them
    Member* set_aside
    uint32_t* column_order
    uint32_t* times_drawn
    Branch* pending


cdef void draw_evenly(uint64_t* stream, Py_ssize_t draws, uint32_t samples, uint32_t* times) noexcept nogil:
    """Count the draws of `next_below`, made across vector lanes in each batch that rejects none."""
    cdef uint64_t products[BATCH]
    cdef uint64_t state, lowest
    cdef Py_ssize_t count, i
    while draws:
        count = min(draws, <Py_ssize_t>BATCH)
        state, lowest = stream[0], samples
        for i in range(count):
            state += GOLDEN
            products[i] = (mix(state) >> 32) * samples
            lowest = min(lowest, products[i] & 0xFFFFFFFFU)
        if lowest < samples:
            for i in range(count):
                products[i] = <uint64_t>next_below(stream, samples) << 32
        else:
            stream[0] = state
        for i in range(count):
            times[products[i] >> 32] += 1
        draws -= count


cdef Py_ssize_t draw_members(Grower* grower) noexcept nogil:
    """Set the weights of one tree, list the samples that have any, and return their number."""
    cdef Py_ssize_t samples = grower.samples, size = 0, i
    cdef const double* given = grower.given_weights
    cdef uint32_t* times = grower.times_drawn
    cdef double* weights = grower.weights
    cdef Member* members = grower.members
    cdef uint64_t stream = grower.stream
    cdef double total = 0
    if not grower.draws:
        for i in range(samples):
            weights[i] = given[i] if given else 1
    else:
        memset(times, 0, samples * sizeof(uint32_t))
        if given:
            for i in range(samples):
                total += given[i]
                weights[i] = total
            for _ in range(grower.draws):
                times[first_above(weights, samples, (next_bits(&stream) >> 11) * 2.0 ** -53 * total)] += 1
        else:
            draw_evenly(&stream, grower.draws, <uint32_t>samples, times)
        for i in range(samples):
            weights[i] = <int>times[i]
    for i in range(samples):
        members[size] = grower.everyone[i]
        size += weights[i] > 0
    grower.stream = stream
    return size


cdef inline double unit_for(double largest, int bits) noexcept nogil:
    """Return the power of two that brings `largest` just below 2**bits."""
    cdef int exponent
    frexp(largest, &exponent)
    return ldexp(1, bits - exponent)


cdef bint set_fixed_point(Grower* grower, Branch* branch) noexcept nogil:
    """Give each member its integer share of the totals. Return false if all responses are equal.

    The units are powers of two, so whole-numbered responses and weights lose nothing.
    """
    cdef const Member* members = grower.search.members
    cdef const double* y = grower.y
    cdef const double* weights = grower.weights
    cdef Totals* shares = grower.shares
    cdef Py_ssize_t size = grower.search.size, i
    cdef uint64_t one_row = 1ULL << grower.search.weight_bits, sum = 0, tally = 0
    cdef double low = y[members[0].sample], high = low, total = 0, weight
    cdef Totals share
    for i in range(size):
        low = min(low, y[members[i].sample])
        high = max(high, y[members[i].sample])
        total += weights[members[i].sample]
    if high - low < 1e-290:
        return False
    cdef double weight_unit = unit_for(total, grower.search.weight_bits - 1)
    cdef double y_unit = unit_for(high - low, 52 - grower.search.weight_bits)
    for i in range(size):
        share.tally = max(as_whole(weights[members[i].sample] * weight_unit), 1ULL)
        weight = as_double(share.tally)
        share.sum = as_whole((y[members[i].sample] - low) * y_unit * weight)
        share.tally += one_row
        shares[members[i].sample] = share
        sum += share.sum
        tally += share.tally
    branch.totals.sum = sum
    branch.totals.tally = tally
    branch.scale.least_spread = (high - low) / 128
    branch.scale.least_weight = weight_of(&grower.search, branch.totals) // size // 16
    branch.scale.gain_unit = 1 / y_unit / y_unit / weight_unit
    return True


cdef inline bint resolves(const Grower* grower, const Branch* branch) noexcept nogil:
    """Tell whether the inherited fixed point is still fine enough for this node."""
    cdef const Search* search = &grower.search
    cdef double first = grower.y[search.members[0].sample]
    cdef Py_ssize_t i
    if branch.depth and weight_of(search, branch.totals) >= branch.scale.least_weight * search.size:
        for i in range(1, search.size):
            if fabs(grower.y[search.members[i].sample] - first) > branch.scale.least_spread:
                return True
    return False


cdef inline void draw_columns(Grower* grower, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Do steps `start..stop` of a Fisher-Yates shuffle of the columns."""
    cdef uint32_t* order = grower.column_order
    cdef Py_ssize_t columns = grower.search.columns, c, other
    cdef uint64_t stream = grower.stream
    for c in range(start, stop):
        other = c + next_below(&stream, <uint32_t>(columns - c))
        order[c], order[other] = order[other], order[c]
    grower.stream = stream


cdef bint any_varies(const Search* search, const uint32_t* columns, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t c, i
    for c in range(count):
        for i in range(1, search.size):
            if code_of(search, i, columns[c]) != code_of(search, 0, columns[c]):
                return True
    return False


cdef inline bint find_split(Grower* grower) noexcept nogil:
    """Try `max_features` columns and, as scikit-learn does, more for as long as all were constant."""
    cdef Search* search = &grower.search
    cdef Py_ssize_t start = 0, stop = grower.max_features
    search.score = 0
    while True:
        draw_columns(grower, start, stop)
        try_columns(search, grower.column_order + start, stop - start)
        if search.score or stop == search.columns:
            return search.score != 0
        if any_varies(search, grower.column_order + start, stop - start):
            return False
        start, stop = stop, stop + 1


cdef inline void part_members(const Search* search, Split split, Member* set_aside) noexcept nogil:
    """Put the members that go left before the others, keeping their order."""
    cdef const uint32_t* codes = search.codes + split.column
    cdef Member* members = search.members
    cdef Py_ssize_t size = search.size, left = 0, i
    cdef Member member
    for i in range(size):
        member = members[i]
        members[left] = member
        set_aside[i - left] = member
        left += codes[member.offset] < split.first_right
    memcpy(members + left, set_aside, (size - left) * sizeof(Member))


cdef inline double mean_response(const Grower* grower, double* cover) noexcept nogil:
    """Return the weighted mean of the members' responses, and set `cover` to the sum of their weights."""
    cdef const Member* members = grower.search.members
    cdef double first = grower.y[members[0].sample], sum = 0, weight = 0
    cdef Py_ssize_t i
    for i in range(grower.search.size):
        sum += grower.weights[members[i].sample] * (grower.y[members[i].sample] - first)
        weight += grower.weights[members[i].sample]
    cover[0] = weight
    return first + sum / weight


cdef uint32_t grow_tree(Grower* grower, Node* nodes, double* covers, double* gains) noexcept nogil:
    """Grow one tree depth first, add each split's gain to its column, and return the number of nodes."""
    cdef Search* search = &grower.search
    cdef Branch* pending = grower.pending
    cdef Branch branch
    cdef Split split
    cdef Node* node
    cdef const float* levels
    cdef Py_ssize_t waiting = 0, c
    cdef uint32_t used = 1
    cdef double weight
    for c in range(search.columns):
        grower.column_order[c] = <uint32_t>c
    memset(&branch, 0, sizeof(Branch))
    branch.totals.tally = <uint64_t>draw_members(grower) << search.weight_bits
    while True:
        node = nodes + branch.node
        search.members = grower.members + branch.start
        search.size = rows_of(search, branch.totals)
        if (
            search.size >= grower.least_split
            and branch.depth < grower.max_depth
            and (resolves(grower, &branch) or set_fixed_point(grower, &branch))
        ):
            search.totals = branch.totals
            if find_split(grower):
                split = best_split(search)
                branch.depth += 1
                part_members(search, split, grower.set_aside)
                levels = grower.levels + search.level_starts[split.column]
                node.number = (<double>levels[split.last_left] + <double>levels[split.first_right]) / 2
                node.column = split.column
                node.to_left = used - branch.node
                weight = as_double(weight_of(search, branch.totals))
                gains[split.column] += branch.scale.gain_unit / weight * gain(
                    as_double(split.left.sum), as_double(weight_of(search, split.left)),
                    as_double(branch.totals.sum), weight,
                )
                pending[waiting] = branch
                pending[waiting].node = used + 1
                pending[waiting].start += rows_of(search, split.left)
                pending[waiting].totals.sum -= split.left.sum
                pending[waiting].totals.tally -= split.left.tally
                waiting += 1
                branch.node = used
                branch.totals = split.left
                used += 2
                continue
        node.number = mean_response(grower, covers + branch.node)
        node.column = <uint32_t>search.columns
        node.to_left = 0
        if not waiting:
            break
        waiting -= 1
        branch = pending[waiting]
    for c in range(<Py_ssize_t>used - 1, -1, -1):
        if nodes[c].to_left:
            covers[c] = covers[c + nodes[c].to_left] + covers[c + nodes[c].to_left + 1]
    return used


cdef void* reserve(list owned, Py_ssize_t count, Py_ssize_t itemsize) except NULL:
    """Return memory that starts on a cache line, and lives as long as `owned`."""
    owned.append(PyBytes_FromStringAndSize(NULL, count * itemsize + 64))  # far quicker to make than an array
    cdef char* block = PyBytes_AS_STRING(owned[len(owned) - 1])
    return block + (-<size_t>block & 63)


cdef void reserve_scratch(Grower* grower, list owned, Py_ssize_t most_levels) except *:
    cdef Search* search = &grower.search
    cdef Py_ssize_t samples = grower.samples, side
    cdef Py_ssize_t bins = max(min(most_levels, LEVELS_PER_ROW * samples), WIDE * WIDE_LEVELS) + CANDIDATES
    for side in range(2):
        search.candidates[side].lefts = <Totals*>reserve(owned, bins, sizeof(Totals))
        search.candidates[side].ranks = <uint32_t*>reserve(owned, samples, sizeof(uint32_t))
    search.present = <uint64_t*>reserve(owned, bins, sizeof(uint64_t))
    search.present_before = <uint32_t*>reserve(owned, bins, sizeof(uint32_t))
    search.bins = <Totals*>memset(reserve(owned, bins, sizeof(Totals)), 0, bins * sizeof(Totals))
    grower.everyone = <Member*>reserve(owned, samples, sizeof(Member))
    grower.members = <Member*>reserve(owned, samples, sizeof(Member))
    grower.set_aside = <Member*>reserve(owned, samples, sizeof(Member))
    search.node_codes = <uint32_t*>reserve(owned, samples, sizeof(uint32_t))
    grower.shares = <Totals*>reserve(owned, samples, sizeof(Totals))
    search.shares = grower.shares
    grower.weights = <double*>reserve(owned, samples, sizeof(double))
    grower.times_drawn = <uint32_t*>reserve(owned, samples, sizeof(uint32_t))
    grower.column_order = <uint32_t*>reserve(owned, search.columns, sizeof(uint32_t))
    grower.pending = <Branch*>reserve(owned, samples, sizeof(Branch))


def grow(
    const uint32_t[:, ::1] codes, const float[::1] levels, const Py_ssize_t[::1] level_starts,
    const Py_ssize_t[::1] rows, const double[::1] y, const double[::1] weights,
    *, Py_ssize_t draws, Py_ssize_t min_samples_split, Py_ssize_t min_samples_leaf, Py_ssize_t max_depth,
    Py_ssize_t max_features, uint64_t key, Py_ssize_t start, Py_ssize_t stop,
    Py_ssize_t[::1] sizes, double[:, ::1] gains, uint8_t[:, ::1] out_of_bag,
):
    """Grow trees `start..stop` on `rows`, and return their nodes and the nodes' covers, end to end.

    `y` and `weights` (or None) have an entry for each of `rows`. `draws` is the size of a bootstrap sample,
    or 0 for none. Each tree writes its own entry of `sizes`, `gains` and `out_of_bag` (or None).
    """
    cdef Grower grower
    cdef Py_ssize_t samples = rows.shape[0], used = 0, most_levels = 0, tree, i
    cdef list owned = []
    memset(&grower, 0, sizeof(Grower))
    grower.search.codes = &codes[0, 0]
    grower.search.level_starts = &level_starts[0]
    grower.search.columns = codes.shape[1]
    grower.search.least_leaf = min_samples_leaf
    grower.search.row_bits = int(samples).bit_length()
    grower.search.weight_bits = min(52, 64 - grower.search.row_bits)
    grower.levels = &levels[0]
    grower.y = &y[0]
    if weights is not None:
        grower.given_weights = &weights[0]
    grower.samples = samples
    grower.draws = draws
    grower.least_split = max(min_samples_split, 2 * min_samples_leaf)
    grower.max_depth = max_depth
    grower.max_features = max_features
    for i in range(codes.shape[1]):
        most_levels = max(most_levels, level_starts[i + 1] - level_starts[i])
    reserve_scratch(&grower, owned, most_levels)

    cdef Py_ssize_t most_leaves = max(1, min(samples, draws or samples) // min_samples_leaf)
    cdef bint marks_out_of_bag = out_of_bag is not None
    grown = np.empty((stop - start) * 2 * most_leaves, NODE)
    cdef Node[::1] nodes = grown
    covered = np.empty(len(grown))
    cdef double[::1] covers = covered
    with nogil:
        for i in range(samples):
            grower.everyone[i] = Member(<uint32_t>(rows[i] * codes.shape[1]), <uint32_t>i)
        for tree in range(start, stop):
            grower.stream = open_stream(key, tree)
            sizes[tree] = grow_tree(&grower, &nodes[used], &covers[used], &gains[tree, 0])
            used += sizes[tree]
            if marks_out_of_bag:
                for i in range(samples):
                    out_of_bag[tree, i] = grower.weights[i] == 0
    nodes, covers = None, None
    grown.resize(used, refcheck=False)
    covered.resize(used, refcheck=False)
    return grown, covered
