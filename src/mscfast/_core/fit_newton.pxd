# Newton's method for the likelihood of a truncated Gaussian, with histograms across vector lanes.
#
# In the Gaussian's natural parameters the likelihood is all but concave. Its slope there is the gap between
# the votes' and the model's means of z and z squared, and its curvature is their covariance between
# categories. All of these are sums of the normal density at the categories' edges, times powers of z.

from libc.math cimport NAN, fabs

from mscfast._core.gaussian cimport decay, scaled_tail

cdef enum:
    SEARCHES = 32  # that run in step


ctypedef struct Edge:
    double z[SEARCHES]
    double density[SEARCHES]
    double tail[SEARCHES]  # the smaller one


ctypedef struct Slopes:
    # Of the negative log-likelihood, with mu and sigma in units of sigma.
    double mu[SEARCHES]
    double sigma[SEARCHES]
    double mu_mu[SEARCHES]
    double mu_sigma[SEARCHES]
    double sigma_sigma[SEARCHES]


cdef inline double clipped(double value, double low, double high) noexcept nogil:
    """NaN stays."""
    value = low if value < low else value
    return high if value > high else value


cdef inline void place_edge(
    Edge* edge, double at, const double* mu, const double* inverse, Py_ssize_t width
) noexcept nogil:
    cdef double z, height
    cdef Py_ssize_t lane
    for lane in range(width):
        z = (at - mu[lane]) * inverse[lane]
        height = decay(0.5 * z * z)
        edge.z[lane] = z
        edge.density[lane] = 0.3989422804014327 * height
        edge.tail[lane] = height * scaled_tail(fabs(z))


cdef inline void add_span(
    Slopes* slopes, const Edge* low, const Edge* high, const double* weights, Py_ssize_t width
) noexcept nogil:
    """Add the slopes of the log of the mass between two edges, or NaN for a vote beyond `decay`'s range."""
    cdef double below, above, mass, scale, lower, upper, first, second, third, fourth, weight
    cdef Py_ssize_t lane
    for lane in range(width):
        below, above, weight = low.z[lane], high.z[lane], weights[lane]
        mass = fabs(low.tail[lane] - high.tail[lane])
        mass = 1.0 - low.tail[lane] - high.tail[lane] if (below < 0.0) & (above > 0.0) else mass
        weight = NAN if (weight > 0.0) & (mass < 1e-70) else weight
        scale = 1.0 / mass
        lower, upper = low.density[lane] * scale, high.density[lane] * scale
        first = upper - lower
        second = upper * above - lower * below
        third = upper * above * above - lower * below * below
        fourth = upper * above * above * above - lower * below * below * below
        slopes.mu[lane] += weight * first
        slopes.sigma[lane] += weight * second
        slopes.mu_mu[lane] += weight * (second + first * first)
        slopes.mu_sigma[lane] += weight * (third + first + first * second)
        slopes.sigma_sigma[lane] += weight * (fourth + second + second * second)


cdef inline void newton_step(
    const double* shares, Py_ssize_t categories, Py_ssize_t width, double* mu, double* sigma, double* moved
) noexcept nogil:
    """Step within the bounds. `moved` is how far each lane went, or NaN where the step cannot be trusted."""
    cdef Edge edges[3]  # the lowest, and the two of the category in hand
    cdef Edge* below = edges
    cdef Edge* above
    cdef Slopes slopes
    cdef double inverse[SEARCHES]
    cdef double whole[SEARCHES]
    cdef double a, b, c, unit, to_mu, to_sigma, most_mu = categories + 0.5, most_sigma = categories
    cdef Py_ssize_t k, lane
    for lane in range(width):
        inverse[lane], whole[lane] = 1.0 / sigma[lane], -1.0
        slopes.mu[lane] = slopes.sigma[lane] = 0.0
        slopes.mu_mu[lane] = slopes.mu_sigma[lane] = slopes.sigma_sigma[lane] = 0.0
    place_edge(below, 0.5, mu, inverse, width)
    for k in range(categories):
        above = edges + 1 + k % 2
        place_edge(above, k + 1.5, mu, inverse, width)
        add_span(&slopes, below, above, shares + k * SEARCHES, width)
        below = above
    add_span(&slopes, edges, below, whole, width)
    for lane in range(width):
        a, b, c, unit = slopes.mu_mu[lane], slopes.mu_sigma[lane], slopes.sigma_sigma[lane], sigma[lane]
        # The joint step's mu, then the best sigma for that, and the best mu for that, each within its bounds.
        to_mu = mu[lane] - unit * (c * slopes.mu[lane] - b * slopes.sigma[lane]) / (a * c - b * b)
        to_mu = clipped(to_mu, 0.5, most_mu)
        to_sigma = unit - (unit * slopes.sigma[lane] + b * (to_mu - mu[lane])) / c
        to_sigma = clipped(clipped(to_sigma, 0.5 * unit, 2.0 * unit), 0.5, most_sigma)
        to_mu = clipped(mu[lane] - (unit * slopes.mu[lane] + b * (to_sigma - unit)) / a, 0.5, most_mu)
        moved[lane] = fabs(to_mu - mu[lane]) + fabs(to_sigma - unit) if (a > 0.0) & (a * c > b * b) else NAN
        mu[lane], sigma[lane] = to_mu, to_sigma
