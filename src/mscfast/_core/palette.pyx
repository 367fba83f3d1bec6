"""Iterative distribution transfer (Pitié, Kokaram and Dahyot 2007), on a picture's distinct colours.

Equal colours move together, so each is moved once and weighted by its number of pixels. One bit for each of
the 2**24 colours says whether it occurs, and the number of set bits before it is its place among them.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

cdef enum:
    WORDS = 262144  # of 64 bits
    BINS = 2048  # a quarter of a level each, centred on mid-grey
    BLOCK = 256

cdef struct Block:
    float position[3][BLOCK]  # in bins, along the present axes
    uint32_t weight[BLOCK]  # zero where the block is not full

cdef struct Work:
    uint64_t present[WORDS]
    uint32_t before[WORDS]
    uint32_t source[3][BINS]
    uint32_t target[3][BINS]
    float shift[3][BINS]


cdef inline uint32_t count_bits(uint64_t x) noexcept nogil:
    # Compilers know this form, and use the processor's instruction where there is one.
    x = x - ((x >> 1) & 0x5555555555555555ULL)
    x = (x & 0x3333333333333333ULL) + ((x >> 2) & 0x3333333333333333ULL)
    return <uint32_t>((((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56)


cdef inline uint32_t code_of(const uint8_t* colour) noexcept nogil:
    return colour[0] | <uint32_t>colour[1] << 8 | <uint32_t>colour[2] << 16


cdef inline uint32_t place_of(const Work* work, uint32_t code) noexcept nogil:
    return work.before[code >> 6] + count_bits(work.present[code >> 6] & ((1ULL << (code & 63)) - 1))


cdef inline void put(Block* blocks, uint32_t place, uint32_t code) noexcept nogil:
    cdef int axis
    for axis in range(3):
        blocks[place // BLOCK].position[axis][place % BLOCK] = 4 * <int32_t>((code >> (8 * axis)) & 255) - 510


cdef inline int32_t bin_of(float position) noexcept nogil:
    cdef int32_t nearest = <int32_t>(position + <float>(BINS // 2 + 0.5))
    nearest = nearest if nearest > 0 else 0
    return nearest if nearest < BINS - 1 else BINS - 1


cdef void move(Block* block, const float* shift, const float* turn) noexcept nogil:
    """Shift each colour along the present axes, unless `shift` is NULL, and turn to the next axes."""
    cdef float moved[3][BLOCK]
    cdef float m[9]
    cdef float position
    cdef int i, axis
    memcpy(m, turn, sizeof(m))
    if shift == NULL:
        memcpy(moved, block.position, sizeof(moved))
    else:
        for axis in range(3):
            for i in range(BLOCK):
                position = block.position[axis][i]
                moved[axis][i] = position + shift[axis * BINS + bin_of(position)]
    for i in range(BLOCK):
        for axis in range(3):
            block.position[axis][i] = (
                m[3 * axis] * moved[0][i] + m[3 * axis + 1] * moved[1][i] + m[3 * axis + 2] * moved[2][i]
            )


cdef void tally(const Block* block, uint32_t* counts) noexcept nogil:
    cdef int32_t bins[3][BLOCK]
    cdef uint32_t weight
    cdef int i, axis
    for axis in range(3):
        for i in range(BLOCK):
            bins[axis][i] = axis * BINS + bin_of(block.position[axis][i])
    for i in range(BLOCK):
        weight = block.weight[i]
        for axis in range(3):
            counts[bins[axis][i]] += weight


cdef void match(
    const uint32_t* source, uint64_t pixels, const uint32_t* target, uint64_t samples, float* shift
) noexcept nogil:
    """Send each bin to the first bin of the target that reaches the same share as its own middle."""
    cdef uint64_t below = 0, reached = target[0]
    cdef int32_t here, there = 0
    for here in range(BINS):
        while 2 * reached * pixels < (2 * below + source[here]) * samples:
            there += 1
            reached += target[there]
        shift[here] = there - here
        below += source[here]


cdef void iterate(
    Work* work, Block* blocks, Py_ssize_t ours, Py_ssize_t total, uint64_t pixels, uint64_t samples,
    const float[:, :, ::1] turns,
) noexcept nogil:
    """Move blocks 0..ours, the picture's, towards blocks ours..total, the palette's."""
    cdef Py_ssize_t step, b, axis
    for step in range(turns.shape[0]):
        memset(work.source, 0, sizeof(work.source))
        memset(work.target, 0, sizeof(work.target))
        for b in range(total):
            move(&blocks[b], &work.shift[0][0] if b < ours else NULL, &turns[step, 0, 0])
            tally(&blocks[b], &work.source[0][0] if b < ours else &work.target[0][0])
        for axis in range(3):
            match(work.source[axis], pixels, work.target[axis], samples, work.shift[axis])


cdef inline uint32_t settle(
    const Work* work, const Block* blocks, uint32_t place, uint32_t code, float amount
) noexcept nogil:
    """Make a colour's last shift, and return the code of the colour that lies `amount` of the way there."""
    cdef uint32_t result = 0
    cdef float position, old
    cdef int32_t axis, level
    for axis in range(3):
        position = blocks[place // BLOCK].position[axis][place % BLOCK]
        position = (position + work.shift[axis][bin_of(position)] + <float>510) * <float>0.25
        old = <int32_t>((code >> (8 * axis)) & 255)
        level = <int32_t>(old + amount * (position - old) + <float>0.5)
        result |= <uint32_t>min(max(level, 0), 255) << (8 * axis)
    return result


cdef bint exchange(
    Work* work, const uint8_t* colours, uint8_t* out, Py_ssize_t pixels, const uint8_t[:, ::1] palette,
    const float[:, :, ::1] turns, float amount,
) noexcept nogil:
    """Do the whole transfer. Return false if there is no memory for it."""
    cdef Py_ssize_t i, ours, total
    cdef uint32_t code, place, distinct = 0
    for i in range(pixels):
        code = code_of(colours + 3 * i)
        work.present[code >> 6] |= 1ULL << (code & 63)
    for i in range(WORDS):
        work.before[i] = distinct
        distinct += count_bits(work.present[i])

    ours = (distinct + BLOCK - 1) // BLOCK
    total = ours + (palette.shape[0] + BLOCK - 1) // BLOCK
    cdef Block* blocks = <Block*>calloc(total, sizeof(Block))
    cdef uint32_t* codes = <uint32_t*>calloc(distinct, sizeof(uint32_t))
    cdef bint allocated = blocks != NULL and codes != NULL
    if allocated:
        for i in range(pixels):
            code = code_of(colours + 3 * i)
            place = place_of(work, code)
            codes[place] = code
            blocks[place // BLOCK].weight[place % BLOCK] += 1
            out[3 * i], out[3 * i + 1], out[3 * i + 2] = <uint8_t>place, <uint8_t>(place >> 8), place >> 16
        for place in range(distinct):
            put(blocks, place, codes[place])
        for i in range(palette.shape[0]):
            put(blocks + ours, <uint32_t>i, code_of(&palette[i, 0]))
            blocks[ours + i // BLOCK].weight[i % BLOCK] = 1
        iterate(work, blocks, ours, total, pixels, palette.shape[0], turns)
        for place in range(distinct):
            codes[place] = settle(work, blocks, place, codes[place], amount)
        for i in range(pixels):
            code = codes[code_of(out + 3 * i)]  # `out` has held each pixel's place until now
            out[3 * i], out[3 * i + 1], out[3 * i + 2] = <uint8_t>code, <uint8_t>(code >> 8), code >> 16
    free(blocks)
    free(codes)
    return allocated


def transfer(
    const uint8_t[:, ::1] colours, uint8_t[:, ::1] out, const uint8_t[:, ::1] palette,
    const float[:, :, ::1] turns, float amount,
):
    """Give n x 3 colours the distribution of m x 3 others; n is from 1 to 2**32 - 1, and m at least 1.

    Each 3 x 3 matrix of `turns` leads from one set of axes to the next, and the last leads back to RGB.
    """
    cdef Work* work = <Work*>calloc(1, sizeof(Work))
    cdef bint done = False
    if work != NULL:
        with nogil:
            done = exchange(work, &colours[0, 0], &out[0, 0], colours.shape[0], palette, turns, amount)
    free(work)
    if not done:
        raise MemoryError()
