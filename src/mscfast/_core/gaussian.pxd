# The normal tail, and the exponential and logarithm that go with it, without branches or calls:
# unlike libm's, they vectorise, and they round alike on every platform. Each is good to about 1e-14.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy


cdef inline uint64_t bits_of(double value) noexcept nogil:
    cdef uint64_t bits = 0
    memcpy(&bits, &value, 8)
    return bits


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef double value = 0
    memcpy(&value, &bits, 8)
    return value


cdef inline double nearest_whole(double x) noexcept nogil:
    return (x + 6755399441055744.0) - 6755399441055744.0  # 1.5 * 2**52 leaves no room for a fraction


cdef inline double decay(double x) noexcept nogil:
    """Return exp(-x) for x >= 0. It stops falling at x = 200, so that no product becomes subnormal."""
    x = x if x < 200.0 else 200.0
    # Adding 1.5 * 2**52 rounds to a whole power of two, which then stands in the lowest bits.
    cdef double rounded = 6755399441055744.0 - x * 1.4426950408889634
    cdef double r = (6755399441055744.0 - rounded) * 0.6931471805599453 - x
    cdef double square = r * r
    # The [5/5] Padé approximant of exp(r).
    cdef double even = 30240.0 + square * (3360.0 + square * 30.0)
    cdef double odd = r * (15120.0 + square * (420.0 + square))
    return (even + odd) / (even - odd) * from_bits((bits_of(rounded) + 1023) << 52)


cdef inline double logarithm(double x) noexcept nogil:
    """Return ln x for a positive normal number."""
    # The biased exponent that leaves a mantissa between sqrt(1/2) and sqrt(2).
    cdef uint64_t exponent = (bits_of(x) + 0x00095F619980C433ULL) >> 52
    cdef double mantissa = from_bits(bits_of(x) - ((exponent - 1023) << 52))
    cdef double power = from_bits(exponent | 0x4330000000000000ULL) - 4503599627371519.0  # 2**52 + 1023
    cdef double s = (mantissa - 1.0) / (mantissa + 1.0)
    cdef double s2 = s * s
    cdef double s4 = s2 * s2
    # The series of 2 atanh(s).
    cdef double even = 2.0 + s4 * (2.0 / 5 + s4 * (2.0 / 9 + s4 * (2.0 / 13 + s4 * (2.0 / 17))))
    cdef double odd = 2.0 / 3 + s4 * (2.0 / 7 + s4 * (2.0 / 11 + s4 * (2.0 / 15)))
    return power * 0.6931471805599453 + s * (even + s2 * odd)


cdef inline double scaled_tail(double z) noexcept nogil:
    """Return P(Z > z) exp(z**2 / 2) for z >= 0.

    The coefficients are a Chebyshev fit to (z + 6) erfcx(z / sqrt 2) / 2, in t = (z - 6) / (z + 6).
    """
    cdef double reciprocal = 1.0 / (z + 6.0)
    cdef double t = (z - 6.0) * reciprocal
    cdef double square = t * t
    cdef double even = 1.5795766943447203e-08
    even = even * square - 4.4488709805729645e-07
    even = even * square + 6.812675853722173e-06
    even = even * square - 6.476273099149669e-05
    even = even * square + 3.287447253396364e-05
    even = even * square + 0.010029819498291391
    even = even * square + 0.07517191583916767
    even = even * square + 0.2679742458286557
    even = even * square + 0.568968891815175
    even = even * square + 0.7773517718933599
    cdef double odd = -2.195996867747538e-08
    odd = odd * square + 2.6823388483085533e-07
    odd = odd * square - 1.7508320711707494e-06
    odd = odd * square + 1.0399470487379533e-06
    odd = odd * square + 0.0001813771016613634
    odd = odd * square - 0.002131610153571078
    odd = odd * square - 0.030985314621639976
    odd = odd * square - 0.1526802321521051
    odd = odd * square - 0.4139035857716061
    odd = odd * square - 0.7010090295909193
    return (even + t * odd) * reciprocal
