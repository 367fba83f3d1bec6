"""Iterative distribution transfer (Pitié, Kokaram and Dahyot 2007).

`learn` finds, from a sample of a picture, how far each round shifts a colour along each of its axes.
`transfer` then moves each distinct colour of the picture once. A bit for each colour says whether it occurs,
and the number of set bits before it is its place among those that do. Only the cubes of 8 x 8 x 8 colours
that the picture touches get bits, which keeps them in the cache.
"""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

cdef enum:
    CUBES = 32768
    BINS = 2048  # a quarter of a level each, centred on mid-grey
    BLOCK = 256

BIN_COUNT = BINS

cdef struct Block:
    float position[3][BLOCK]  # in bins, along the present axes
    uint32_t bin[3][BLOCK]

cdef struct Census:
    uint16_t slot[CUBES]  # of each cube, counted from 1 as they turn up
    uint16_t cube[CUBES + 1]
    uint64_t present[8 * (CUBES + 1)]
    uint32_t before[8 * (CUBES + 1)]


cdef inline int32_t level_of(uint32_t code, int axis) noexcept nogil:
    return <int32_t>((code >> (8 * axis)) & 255)


cdef inline float position_of(int32_t level) noexcept nogil:
    return 4 * level - 510


cdef void turn_axes(Block* block, const float* turn) noexcept nogil:
    cdef float m[9]
    cdef float x, y, z, position
    cdef int32_t i, axis, nearest
    memcpy(m, turn, sizeof(m))
    for i in range(BLOCK):
        x, y, z = block.position[0][i], block.position[1][i], block.position[2][i]
        for axis in range(3):
            position = m[3 * axis] * x + m[3 * axis + 1] * y + m[3 * axis + 2] * z
            block.position[axis][i] = position
            nearest = <int32_t>(position + <float>(BINS // 2 + 0.5))
            nearest = nearest if nearest > 0 else 0
            block.bin[axis][i] = <uint32_t>(nearest if nearest < BINS - 1 else BINS - 1)


cdef void shift_along_axes(Block* block, const int16_t* shifts) noexcept nogil:
    # Looking up in eights, and adding in a pass of its own, is quicker than one loop or vector gathers.
    cdef int32_t steps[3][BLOCK]
    cdef Py_ssize_t group, i, axis
    for axis in range(3):
        for group in range(BLOCK // 8):
            for i in range(8):
                steps[axis][8 * group + i] = shifts[block.bin[axis][8 * group + i]]
        shifts += BINS
    for axis in range(3):
        for i in range(BLOCK):
            block.position[axis][i] += steps[axis][i]


cdef void match(
    const uint32_t* source, uint64_t sources, const uint32_t* target, uint64_t targets, int16_t* shifts
) noexcept nogil:
    """Send each bin to the first occupied bin of the target that reaches the same share as its own middle."""
    cdef uint64_t below = 0, reached = target[0]
    cdef int32_t here, there = 0
    for here in range(BINS):
        while reached == 0 or 2 * reached * sources < (2 * below + source[here]) * targets:
            there += 1
            reached += target[there]
        shifts[here] = <int16_t>(there - here)
        below += source[here]


cdef void lay_out(const uint8_t[:, ::1] colours, Block* blocks) noexcept nogil:
    cdef Py_ssize_t i, axis
    for i in range(colours.shape[0]):
        for axis in range(3):
            blocks[i // BLOCK].position[axis][i % BLOCK] = position_of(colours[i, axis])


cdef void turn_and_count(Block* blocks, Py_ssize_t count, const float* turn, uint32_t* counts) noexcept nogil:
    cdef Py_ssize_t b, i, axis
    memset(counts, 0, 3 * BINS * sizeof(uint32_t))
    for b in range((count + BLOCK - 1) // BLOCK):
        turn_axes(&blocks[b], turn)
        for i in range(min(<Py_ssize_t>BLOCK, count - b * BLOCK)):
            for axis in range(3):
                counts[axis * BINS + blocks[b].bin[axis][i]] += 1


def learn(
    const uint8_t[:, ::1] sample, const uint8_t[:, ::1] palette, const float[:, :, ::1] turns,
    int16_t[:, :, ::1] shifts,
):
    """Fill rounds x 3 x BIN_COUNT `shifts`, which give n x 3 colours the distribution of m x 3 others.

    Each 3 x 3 matrix of `turns` leads to the axes of its round, and the last leads back to RGB.
    """
    cdef uint32_t source[3 * BINS]
    cdef uint32_t target[3 * BINS]
    cdef Py_ssize_t sources = sample.shape[0], targets = palette.shape[0], step, axis, b
    cdef Py_ssize_t ours = (sources + BLOCK - 1) // BLOCK
    cdef Block* blocks = <Block*>calloc(ours + (targets + BLOCK - 1) // BLOCK, sizeof(Block))
    if blocks == NULL:
        raise MemoryError()
    with nogil:
        lay_out(sample, blocks)
        lay_out(palette, blocks + ours)
        for step in range(turns.shape[0]):
            turn_and_count(blocks, sources, &turns[step, 0, 0], source)
            turn_and_count(blocks + ours, targets, &turns[step, 0, 0], target)
            for axis in range(3):
                match(&source[axis * BINS], sources, &target[axis * BINS], targets, &shifts[step, axis, 0])
            for b in range(ours):
                shift_along_axes(&blocks[b], &shifts[step, 0, 0])
    free(blocks)


cdef void move(uint32_t* codes, const float[:, :, ::1] turns, int16_t* shifts, float amount) noexcept nogil:
    """Replace each of a block of colours by the one that lies `amount` of the way to where the rounds end."""
    cdef Block block
    cdef Py_ssize_t step
    cdef uint32_t code
    cdef float old, new
    cdef int32_t i, axis, level
    for axis in range(3):
        for i in range(BLOCK):
            block.position[axis][i] = position_of(level_of(codes[i], axis))
    for step in range(turns.shape[0]):
        turn_axes(&block, &turns[step, 0, 0])
        shift_along_axes(&block, shifts + step * 3 * BINS)
    for i in range(BLOCK):
        code = 0
        for axis in range(3):
            old, new = level_of(codes[i], axis), (block.position[axis][i] + <float>510) * <float>0.25
            level = <int32_t>(old + amount * (new - old) + <float>0.5)
            level = level if level > 0 else 0
            code |= <uint32_t>(level if level < 255 else 255) << (8 * axis)
        codes[i] = code


cdef inline uint32_t count_bits(uint64_t x) noexcept nogil:
    # Compilers know this form, and use the processor's instruction where there is one.
    x = x - ((x >> 1) & 0x5555555555555555ULL)
    x = (x & 0x3333333333333333ULL) + ((x >> 2) & 0x3333333333333333ULL)
    return <uint32_t>((((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56)


cdef inline void find_keys(const uint8_t* colours, Py_ssize_t count, uint32_t* keys) noexcept nogil:
    """Write each colour's cube, above the nine bits of its place in the cube."""
    cdef Py_ssize_t i
    cdef uint32_t red, green, blue
    for i in range(count):
        red, green, blue = colours[3 * i], colours[3 * i + 1], colours[3 * i + 2]
        keys[i] = (
            (red & 7) | (green & 7) << 3 | (blue & 7) << 6
            | red >> 3 << 9 | green >> 3 << 14 | blue >> 3 << 19
        )


cdef inline uint32_t code_of(uint32_t key) noexcept nogil:
    """Return the red, green and blue of a key, a byte each."""
    return (
        (key & 7) | (key >> 3 & 7) << 8 | (key >> 6 & 7) << 16
        | (key >> 9 & 31) << 3 | (key >> 14 & 31) << 11 | key >> 19 << 19
    )


cdef inline uint32_t word_of(const Census* census, uint32_t key) noexcept nogil:
    return 8 * <uint32_t>census.slot[key >> 9] + (key >> 6 & 7)


cdef uint32_t take_census(
    const uint8_t* colours, Py_ssize_t count, Census* census, uint32_t* codes
) noexcept nogil:
    """List the distinct colours in `codes`, padded with zeros to whole blocks, and return their number."""
    cdef uint32_t keys[BLOCK]
    cdef Py_ssize_t first, size, i
    cdef uint32_t key, word, cubes = 0, distinct = 0
    cdef uint64_t bits
    memset(census.slot, 0, sizeof(census.slot))
    for first from 0 <= first < count by BLOCK:
        size = min(<Py_ssize_t>BLOCK, count - first)
        find_keys(colours + 3 * first, size, keys)
        for i in range(size):
            key = keys[i]
            if not census.slot[key >> 9]:
                cubes += 1
                census.slot[key >> 9], census.cube[cubes] = cubes, key >> 9
                memset(&census.present[8 * cubes], 0, 8 * sizeof(uint64_t))
            census.present[word_of(census, key)] |= 1ULL << (key & 63)
    for word in range(8, 8 * cubes + 8):
        bits, key = census.present[word], <uint32_t>census.cube[word // 8] << 9 | (word & 7) << 6
        census.before[word] = distinct
        while bits:
            codes[distinct] = key + count_bits(~bits & (bits - 1))
            distinct += 1
            bits &= bits - 1
    for i in range(distinct):
        codes[i] = code_of(codes[i])
    memset(codes + distinct, 0, BLOCK * sizeof(uint32_t))
    return distinct


cdef void look_up(
    const uint8_t* colours, uint8_t* out, Py_ssize_t count, const Census* census, const uint32_t* codes
) noexcept nogil:
    cdef uint32_t keys[BLOCK]
    cdef Py_ssize_t first, size, i
    cdef uint32_t word
    cdef int axis
    for first from 0 <= first < count by BLOCK:
        size = min(<Py_ssize_t>BLOCK, count - first)
        find_keys(colours + 3 * first, size, keys)
        for i in range(size):
            word = word_of(census, keys[i])
            keys[i] = codes[
                census.before[word] + count_bits(census.present[word] & ((1ULL << (keys[i] & 63)) - 1))
            ]
        for i in range(size):
            for axis in range(3):
                out[3 * (first + i) + axis] = <uint8_t>level_of(keys[i], axis)


def transfer(
    const uint8_t[:, ::1] colours, uint8_t[:, ::1] out, const float[:, :, ::1] turns,
    int16_t[:, :, ::1] shifts, float amount,
):
    """Move n x 3 colours `amount` of the way that `learn` found."""
    cdef Py_ssize_t count = colours.shape[0], b
    cdef Census* census = <Census*>malloc(sizeof(Census))
    cdef uint32_t* codes = <uint32_t*>malloc((min(count, 512 * CUBES) + BLOCK) * sizeof(uint32_t))
    try:
        if census == NULL or codes == NULL:
            raise MemoryError()
        with nogil:
            for b in range((take_census(&colours[0, 0], count, census, codes) + BLOCK - 1) // BLOCK):
                move(codes + b * BLOCK, turns, &shifts[0, 0, 0], amount)
            look_up(&colours[0, 0], &out[0, 0], count, census, codes)
    finally:
        free(census)
        free(codes)
