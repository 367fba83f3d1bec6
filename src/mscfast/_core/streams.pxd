# Random streams keyed by (key, index), so that a replicate's draws do not depend on who computes it.
# The generator is SplitMix64 (Steele, Lea and Flood 2014): its n-th output is `mix(start + n * GOLDEN)`,
# which a loop can also evaluate across vector lanes.

from libc.stdint cimport uint32_t, uint64_t

cdef extern from *:
    """
    #define MSC_GOLDEN 0x9E3779B97F4A7C15ULL
    """
    const uint64_t GOLDEN "MSC_GOLDEN"


cdef inline uint64_t mix(uint64_t z) noexcept nogil:
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint64_t open_stream(uint64_t key, uint64_t index) noexcept nogil:
    """Return the starting state of stream number `index`."""
    return mix(key ^ mix((index + 1) * GOLDEN))


cdef inline uint64_t next_bits(uint64_t* state) noexcept nogil:
    state[0] += GOLDEN
    return mix(state[0])


cdef inline uint32_t next_below(uint64_t* state, uint32_t bound) noexcept nogil:
    """Draw uniformly from 0..bound-1, without bias (Lemire 2019)."""
    cdef uint64_t product = (next_bits(state) >> 32) * bound
    cdef uint32_t rejected
    if <uint32_t>product < bound:
        rejected = <uint32_t>(0U - bound) % bound
        while <uint32_t>product < rejected:
            product = (next_bits(state) >> 32) * bound
    return <uint32_t>(product >> 32)
