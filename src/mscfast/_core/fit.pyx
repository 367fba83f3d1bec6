"""Truncated-Gaussian fits to vote histograms, by the Nelder–Mead search of MATLAB's fminsearch.

The likelihood is first given to Newton's method, and only what that leaves unsettled is searched.

Many searches run in step. Each proposes one point, the objective is evaluated for all of them across
vector lanes, and each then takes its next step. One that finishes makes room for the next histogram.
"""

from libc.math cimport INFINITY, NAN, fabs, sqrt
from libc.stdlib cimport free, malloc

from mscfast._core.fit_newton cimport SEARCHES, newton_step
from mscfast._core.gaussian cimport decay, logarithm, nearest_whole, scaled_tail

cdef extern from *:
    """
    #define MSC_FIT_TOLERANCE 1e-4
    #define MSC_FIT_MARGIN 0.05
    """
    const double TOLERANCE "MSC_FIT_TOLERANCE"
    const double MARGIN "MSC_FIT_MARGIN"  # how far from a bound a restart's coordinates begin to bend

cdef enum:
    MOST_NEWTON_STEPS = 20
    MOST_EVALUATIONS = 400
    MOST_RESTARTS = 20

cdef enum:  # the fields of a result
    MU, SIGMA, OBJECTIVE, ITERATIONS, RESTARTS, CONVERGED, VOTES, MEAN, SD, PEAK, FIELDS

cdef enum:  # what the point under trial is for; 0 to 2 are the vertices of a new or shrunken simplex
    REFLECT = 3
    EXPAND, CONTRACT_OUTSIDE, CONTRACT_INSIDE

cdef struct Point:
    double x, y, value

cdef struct Search:
    Point vertex[3]  # best first
    Point trial, reflected
    double value_at_restart
    int step, iterations, evaluations, restarts
    bint met_bound
    double* result

cdef struct Batch:
    double mu[SEARCHES]
    double sigma[SEARCHES]
    double value[SEARCHES]
    double* shares  # categories x SEARCHES
    double* tails  # (categories + 1) x SEARCHES
    Py_ssize_t categories, width
    double most_mu, most_sigma


# The objectives


cdef inline void msc_objective(Batch* batch) noexcept nogil:
    cdef double inverse[SEARCHES]
    cdef double scale[SEARCHES]
    cdef double total[SEARCHES]
    cdef double* tails = batch.tails
    cdef const double* shares = batch.shares
    cdef Py_ssize_t categories = batch.categories, width = batch.width, k, lane, at
    cdef double edge, centre, z, below, above, mass, miss
    for lane in range(width):
        inverse[lane] = 1.0 / batch.sigma[lane]
    for k in range(categories + 1):
        edge = k + 0.5
        for lane in range(width):
            z = fabs((edge - batch.mu[lane]) * inverse[lane])
            tails[k * SEARCHES + lane] = decay(0.5 * z * z) * scaled_tail(z)
    for lane in range(width):
        scale[lane] = 1.0 / (1.0 - tails[lane] - tails[categories * SEARCHES + lane])
        total[lane] = 0.0
    for k in range(categories):
        centre = k + 1.0
        for lane in range(width):
            at = k * SEARCHES + lane
            below = tails[at]
            above = tails[at + SEARCHES]
            mass = 1.0 - below - above if fabs(batch.mu[lane] - centre) < 0.5 else fabs(below - above)
            miss = shares[at] - mass * scale[lane]
            total[lane] += miss * miss
    for lane in range(width):
        batch.value[lane] = sqrt(total[lane]) + 0.1 * batch.sigma[lane] + 0.01 * inverse[lane]


cdef inline void likelihood_objective(Batch* batch) noexcept nogil:
    """The negative log-likelihood of one vote. Masses stay logarithms: a far category's would underflow."""
    cdef double inverse[SEARCHES]
    cdef double whole[SEARCHES]  # 1, scaled like the mass of the category that holds mu
    cdef double total[SEARCHES]
    cdef double* tails = batch.tails
    cdef const double* shares = batch.shares
    cdef Py_ssize_t categories = batch.categories, width = batch.width, k, lane, at
    cdef double edge, centre, below, above, distance, near, near_tail, far_tail
    for lane in range(width):
        inverse[lane] = 1.0 / batch.sigma[lane]
    for k in range(categories + 1):
        edge = k + 0.5
        for lane in range(width):
            tails[k * SEARCHES + lane] = scaled_tail(fabs((edge - batch.mu[lane]) * inverse[lane]))
    for lane in range(width):
        below = (0.5 - batch.mu[lane]) * inverse[lane]
        above = (batch.most_mu - batch.mu[lane]) * inverse[lane]
        below = decay(0.5 * below * below) * tails[lane]
        above = decay(0.5 * above * above) * tails[categories * SEARCHES + lane]
        total[lane] = logarithm(1.0 - below - above)
    for lane in range(width):
        near = (fabs(batch.mu[lane] - nearest_whole(batch.mu[lane])) - 0.5) * inverse[lane]
        whole[lane] = 1.0 / decay(0.5 * near * near)
    # Each category's mass, times exp(near**2 / 2), replaces the tail at its lower edge.
    for k in range(categories):
        centre = k + 1.0
        for lane in range(width):
            at = k * SEARCHES + lane
            below = tails[at]
            above = tails[at + SEARCHES]
            distance = fabs(batch.mu[lane] - centre)
            near = (distance - 0.5) * inverse[lane]
            near_tail = below if below > above else above
            far_tail = (above if below > above else below) * decay(distance * inverse[lane] * inverse[lane])
            tails[at] = (whole[lane] - near_tail if near < 0.0 else near_tail) - far_tail
            total[lane] += shares[at] * (0.5 * near * near)
    for k in range(categories):
        for lane in range(width):
            total[lane] -= shares[k * SEARCHES + lane] * logarithm(tails[k * SEARCHES + lane])
    for lane in range(width):
        batch.value[lane] = total[lane]


# The coordinates of a restart. A parabola joins each bound to the interior, so that a minimum on a bound is
# a smooth one, with no wall for the simplex to collapse against.


cdef inline double rise(double inside) noexcept nogil:
    cdef double height = (inside + MARGIN) * (inside + MARGIN) * (0.25 / MARGIN)
    return height if height > 1e-6 else 0.0


cdef inline double bend(double place, double most) noexcept nogil:
    if place < 0.5 + MARGIN:
        return 0.5 + rise(place - 0.5)
    if place > most - MARGIN:
        return most - rise(most - place)
    return place


cdef inline double unbend(double value, double most) noexcept nogil:
    if value < 0.5 + MARGIN:
        return 0.5 - MARGIN + sqrt(4.0 * MARGIN * (value - 0.5))
    if value > most - MARGIN:
        return most + MARGIN - sqrt(4.0 * MARGIN * (most - value))
    return value


# One search


cdef inline void span_simplex(Search* search, double x, double y, double x_to, double y_to) noexcept nogil:
    search.vertex[0] = search.trial = Point(x, y, 0.0)
    search.vertex[1] = Point(x_to, y, 0.0)
    search.vertex[2] = Point(x, y_to, 0.0)
    search.step = search.iterations = search.evaluations = 0


cdef inline void propose(Search* search, int step, double reach) noexcept nogil:
    """Try the point `reach` times as far beyond the two best vertices as the worst is before them."""
    cdef const Point* v = search.vertex
    search.trial.x = (1.0 + reach) * (0.5 * (v[0].x + v[1].x)) - reach * v[2].x
    search.trial.y = (1.0 + reach) * (0.5 * (v[0].y + v[1].y)) - reach * v[2].y
    search.step = step


cdef inline void settle(Point* vertex, int last, Point point) noexcept nogil:
    """Put `point` among the sorted vertices 0..last, in place of the last. It goes behind its equals."""
    while last > 0 and point.value < vertex[last - 1].value:
        vertex[last] = vertex[last - 1]
        last -= 1
    vertex[last] = point


cdef inline bint is_small(const Point* v) noexcept nogil:
    return (
        v[2].value - v[0].value <= TOLERANCE
        and (fabs(v[1].x - v[0].x) <= TOLERANCE) & (fabs(v[2].x - v[0].x) <= TOLERANCE)
        & (fabs(v[1].y - v[0].y) <= TOLERANCE) & (fabs(v[2].y - v[0].y) <= TOLERANCE)
    )


cdef inline bint advance(Search* search, double value) noexcept nogil:
    """Take the value of the point under trial and choose the next. Return whether the simplex has stopped."""
    cdef Point* v = search.vertex
    cdef Point point = Point(search.trial.x, search.trial.y, value)
    cdef int step = search.step, i
    search.evaluations += 1
    if step == REFLECT:
        search.reflected = point
        if value < v[0].value:
            propose(search, EXPAND, 2.0)
            return False
        if value >= v[1].value:
            if value < v[2].value:
                propose(search, CONTRACT_OUTSIDE, 0.5)
            else:
                propose(search, CONTRACT_INSIDE, -0.5)
            return False
    elif step == EXPAND:
        if value >= search.reflected.value:
            point = search.reflected
    elif step < REFLECT:
        if step < 2:
            settle(v, step, point)
            search.trial = v[step + 1]
            search.step += 1
            return False
    elif value > search.reflected.value if step == CONTRACT_OUTSIDE else value >= v[2].value:
        for i in range(1, 3):
            v[i].x = v[0].x + 0.5 * (v[i].x - v[0].x)
            v[i].y = v[0].y + 0.5 * (v[i].y - v[0].y)
        search.trial = v[1]
        search.step = 1
        return False
    settle(v, 2, point)
    search.iterations += 1
    if is_small(v) or search.evaluations >= MOST_EVALUATIONS:
        return True
    propose(search, REFLECT, 1.0)
    return False


cdef bint conclude(Search* search, const Batch* batch, bint likelihood) noexcept nogil:
    """Record a stopped simplex, and restart it unless it can be trusted. Return whether the fit is done."""
    cdef Point best = search.vertex[0]
    cdef double* result = search.result
    cdef bint converged = is_small(search.vertex)
    if search.restarts:
        converged &= search.value_at_restart - best.value <= 1e-8
        result[MU] = bend(best.x, batch.most_mu)
        result[SIGMA] = bend(best.y, batch.most_sigma)
    else:
        converged &= not search.met_bound
        result[MU], result[SIGMA], result[ITERATIONS] = best.x, best.y, search.iterations
        best.x, best.y = unbend(best.x, batch.most_mu), unbend(best.y, batch.most_sigma)
    result[OBJECTIVE] = best.value * result[VOTES] if likelihood else best.value
    result[RESTARTS], result[CONVERGED] = search.restarts, converged
    if converged or search.restarts == MOST_RESTARTS:
        return True
    search.restarts += 1
    search.value_at_restart = best.value
    span_simplex(search, best.x, best.y, best.x + 0.01, best.y + 0.01)
    return False


cdef bint describe(
    const double* counts, Py_ssize_t categories, double* shares, double* result
) noexcept nogil:
    """Describe a histogram, and give it the mu and sigma to start from. Return False if it has no votes."""
    cdef double votes = 0.0, mean = 0.0, squares = 0.0, most = 0.0, peak = -1.0
    cdef Py_ssize_t k
    for k in range(categories):
        votes += counts[k]
        mean += counts[k] * (k + 1)
        if counts[k] >= most:
            peak = k + 1 if counts[k] > most else -1
            most = counts[k]
    result[VOTES], result[PEAK] = votes, peak
    result[ITERATIONS] = result[RESTARTS] = result[CONVERGED] = 0.0
    if not votes > 0.0:
        result[MU] = result[SIGMA] = result[OBJECTIVE] = result[MEAN] = result[SD] = NAN
        return False
    mean /= votes
    for k in range(categories):
        squares += counts[k] * (k + 1 - mean) * (k + 1 - mean)
        shares[k * SEARCHES] = counts[k] / votes
    result[MEAN] = mean
    result[SD] = sqrt(squares / (votes - 1.0)) if votes > 1.0 else NAN
    result[MU], result[SIGMA] = mean, result[SD] if result[SD] > 0.5 else 0.5
    return True


cdef inline void begin(Search* search, double* result) noexcept nogil:
    span_simplex(search, result[MU], result[SIGMA], 1.05 * result[MU], 1.05 * result[SIGMA])
    search.result, search.restarts, search.met_bound = result, 0, False


cdef void fit_by_newton(Batch* batch, const double* counts, Py_ssize_t rows, double* results) noexcept nogil:
    """Fit up to SEARCHES histograms by maximum likelihood. Those that do not settle are left unconverged."""
    cdef double moved[SEARCHES]
    cdef bint moving[SEARCHES]
    cdef double* result
    cdef Py_ssize_t categories = batch.categories, lane, step = 0, busy = 0
    batch.width = (rows + 7) & ~7
    for lane in range(rows):
        result = results + lane * FIELDS
        moving[lane] = describe(counts + lane * categories, categories, batch.shares + lane, result)
        batch.mu[lane], batch.sigma[lane] = result[MU], result[SIGMA]
        busy += moving[lane]
    while busy and step < MOST_NEWTON_STEPS:
        step += 1
        newton_step(batch.shares, categories, batch.width, batch.mu, batch.sigma, moved)
        for lane in range(rows):
            if moving[lane] and not moved[lane] > TOLERANCE:
                result, moving[lane] = results + lane * FIELDS, False
                result[MU], result[SIGMA] = batch.mu[lane], batch.sigma[lane]
                result[ITERATIONS], result[CONVERGED] = step, moved[lane] <= TOLERANCE
                busy -= 1
    for lane in range(rows):
        batch.mu[lane], batch.sigma[lane] = results[lane * FIELDS + MU], results[lane * FIELDS + SIGMA]
    likelihood_objective(batch)
    for lane in range(rows):
        results[lane * FIELDS + OBJECTIVE] = batch.value[lane] * results[lane * FIELDS + VOTES]


cdef api int fit_histograms(
    const double* counts, Py_ssize_t rows, Py_ssize_t categories, bint likelihood, double* results
) noexcept nogil:
    """Fit a truncated Gaussian to each of `rows` histograms of whole, non-negative counts.

    `counts` is rows x categories and `results` rows x 10, both in C order. A result holds mu, sigma, the
    objective, iterations, restarts, converged (0 or 1), and the votes' number, mean, SD and peak category.
    `likelihood` chooses maximum likelihood over the MSC objective. A histogram without votes gets NaN.
    Returns 0, or -1 if memory ran out, or -2 if there are fewer than two categories.
    """
    cdef Search searches[SEARCHES]
    cdef Search* search
    cdef Batch batch
    cdef Py_ssize_t lane, row = 0, busy = 0, k
    cdef double mu, sigma, value
    cdef bint by_newton = likelihood and categories > 2  # two categories leave the curvature singular
    if categories < 2:
        return -2
    batch.shares = <double*>malloc((2 * categories + 1) * SEARCHES * sizeof(double))
    if batch.shares == NULL:
        return -1
    batch.tails = batch.shares + categories * SEARCHES
    batch.categories = categories
    batch.most_mu = categories + 0.5
    batch.most_sigma = <double>categories if likelihood else INFINITY
    for k in range(categories * SEARCHES):
        batch.shares[k] = 0.0
    for lane in range(SEARCHES):
        batch.mu[lane] = batch.sigma[lane] = 1.0

    if by_newton:
        for k from 0 <= k < rows by SEARCHES:
            fit_by_newton(&batch, counts + k * categories, min(rows - k, SEARCHES), results + k * FIELDS)
    while row < rows or busy:
        while row < rows and busy < SEARCHES:
            if not (by_newton and results[CONVERGED]):
                if describe(&counts[row * categories], categories, &batch.shares[busy], results):
                    begin(&searches[busy], results)
                    busy += 1
            results += FIELDS
            row += 1
        for lane in range(busy):
            search = &searches[lane]
            mu, sigma = search.trial.x, search.trial.y
            batch.mu[lane] = bend(mu, batch.most_mu) if search.restarts else mu
            batch.sigma[lane] = bend(sigma, batch.most_sigma) if search.restarts else sigma
        batch.width = (busy + 7) & ~7  # whole vectors
        if likelihood:
            likelihood_objective(&batch)
        else:
            msc_objective(&batch)
        for lane in range(busy - 1, -1, -1):
            search = &searches[lane]
            mu, sigma, value = batch.mu[lane], batch.sigma[lane], batch.value[lane]
            if not (0.5 <= mu <= batch.most_mu and 0.5 <= sigma <= batch.most_sigma):
                search.met_bound, value = True, INFINITY
            if advance(search, value) and conclude(search, &batch, likelihood):
                busy -= 1  # the last search moves into this lane
                search[0] = searches[busy]
                for k in range(categories):
                    batch.shares[k * SEARCHES + lane] = batch.shares[k * SEARCHES + busy]
    free(batch.shares)
    return 0


def fit(const double[:, ::1] counts, bint likelihood, double[:, ::1] results):
    """Fill each row of `results` from the same row of `counts`, as `fit_histograms` says."""
    cdef Py_ssize_t rows = counts.shape[0], categories = counts.shape[1]
    cdef int status
    if results.shape[0] != rows or results.shape[1] != FIELDS or categories < 2:
        raise ValueError("counts needs two columns or more, and results a row of ten for each of its rows")
    if rows:
        with nogil:
            status = fit_histograms(&counts[0, 0], rows, categories, likelihood, &results[0, 0])
        if status:
            raise MemoryError
