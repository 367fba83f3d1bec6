"""AlexNet's first layer on a picture and its three mirror images, pooled, one row of responses at a time.

A filter padded to 12 × 12 gives the mirror image's responses when it is itself mirrored, since windows of
12 at stride 4 tile 512 pixels evenly. Window and filter both split into four parts, even or odd along each
axis, and only like parts respond to each other. Four sums of 6 × 6 × 3 products thus give all four
responses, where filtering each mirror image would take four of 11 × 11 × 3.
"""

from libc.math cimport exp, fabs, floor
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport calloc, free

from mscfast._core.feature_maps cimport (
    FILTERS, SIMILARITY_GRID, similarity, sparseness, symmetry, variability,
)
from mscfast._core.lanes cimport (
    CACHE_LINE, LANES, lanes, lanes_fill, lanes_from_bytes, lanes_load, lanes_madd, lanes_max, lanes_store,
    on_cache_line,
)

cdef enum:
    SIDE = 512
    WINDOW = 12
    HALF = 6
    STRIDE = 4
    PLACES = 126
    TERMS = 108  # HALF × HALF × 3
    PADDED = 144  # PLACES, spaced so that the terms spread over the cache's sets
    TILE = 6  # places whose sums stay in registers
    CHAINS = 8  # sums of a resize that proceed together, so that none waits on its last step
    SYMMETRY_GRID = 17

cdef enum:  # the pooled maps: first the picture's and its mirror images', on the grid of the symmetries
    MIRRORS = 4
    PARTS = MIRRORS
    WHOLE, SPARSE, VARIABLE, POOLINGS

cdef struct Pooling:
    int mirror, grid
    float* maxima  # [grid][grid][FILTERS]

cdef struct Taps:  # for each of SIDE samples, the pixels that it blends and their weights
    int32_t* source
    float* weight
    Py_ssize_t count

cdef struct Work:
    float filters[4][FILTERS * TERMS]  # [part][pair of vectors][term][lane]
    float rows[WINDOW][3][STRIDE][PADDED]  # the latest resized rows: [y % WINDOW][channel][x % 4][x // 4]
    float windows[4][TERMS][PADDED]
    float responses[4][PLACES][FILTERS]

cdef float[3] MEAN_BGR = [104.00698793, 116.66876762, 122.67891434]


cdef void split_filters(const float* weights, Work* work) noexcept nogil:
    """Part 1 is odd in x, part 2 in y, part 3 in both. Terms are ordered by y, channel and x."""
    cdef double total[FILTERS]
    cdef const float* source
    cdef double share
    cdef int term, k, part, corner, row, column, pair
    for term in range(TERMS):
        for part in range(4):
            for k in range(FILTERS):
                total[k] = 0
            for corner in range(4):
                row = WINDOW - 1 - term // (3 * HALF) if corner & 2 else term // (3 * HALF)
                column = WINDOW - 1 - term % HALF if corner & 1 else term % HALF
                share = -0.25 if (corner & part) == 1 or (corner & part) == 2 else 0.25
                if row < 11 and column < 11:
                    source = weights + ((row * 11 + column) * 3 + term // HALF % 3) * FILTERS
                    for k in range(FILTERS):
                        total[k] += share * source[k]
            for pair in range(FILTERS // (2 * LANES)):
                for k in range(2 * LANES):
                    work.filters[part][(pair * TERMS + term) * 2 * LANES + k] = total[pair * 2 * LANES + k]


cdef Taps make_taps(Py_ssize_t size) noexcept nogil:
    """Allocate the taps of a Gaussian blur and then linear interpolation, mirrored about the edge pixels."""
    cdef double scale = size / <double>SIDE, sigma = max((scale - 1) / 2, 0.0), total = 0, centre, share
    cdef Py_ssize_t radius = <Py_ssize_t>(4 * sigma + 0.5), count = 2 * radius + 2, i, k, pixel
    cdef Py_ssize_t period = max(2 * size - 2, 1)
    cdef Taps taps = Taps(<int32_t*>calloc(2 * SIDE * count + 2 * count + 2, sizeof(float)), NULL, count)
    if not taps.source:
        return taps
    taps.weight = <float*>(taps.source + SIDE * count)
    cdef double* blur = <double*>(taps.weight + SIDE * count)  # with a zero at each end
    for k in range(-radius, radius + 1):
        blur[1 + radius + k] = exp(-0.5 * (k / sigma) * (k / sigma)) if k else 1
        total += blur[1 + radius + k]
    for i in range(SIDE):
        centre = (i + 0.5) * scale - 0.5
        share = centre - floor(centre)
        for k in range(count):
            pixel = <Py_ssize_t>fabs(floor(centre) - radius + k) % period
            taps.source[i * count + k] = <int32_t>min(pixel, period - pixel)
            taps.weight[i * count + k] = <float>(((1 - share) * blur[k + 1] + share * blur[k]) / total)
    return taps


cdef void blend_down(
    const uint8_t* rgb, Py_ssize_t length, const Taps* down, int y, float* blended
) noexcept nogil:
    """Blend the picture's rows of ``length`` bytes into row ``y``."""
    cdef const uint8_t* source
    cdef lanes sums[CHAINS]
    cdef lanes weight
    cdef Py_ssize_t span = CHAINS * LANES, tap, part, i
    cdef int k
    if length < span:
        for i in range(length):
            blended[i] = 0
            for tap in range(y * down.count, (y + 1) * down.count):
                blended[i] += down.weight[tap] * rgb[down.source[tap] * length + i]
        return
    for part in range((length + span - 1) // span):
        i = min(part * span, length - span)
        for k in range(CHAINS):
            sums[k] = lanes_fill(0)
        for tap in range(y * down.count, (y + 1) * down.count):
            source, weight = rgb + down.source[tap] * length + i, lanes_fill(down.weight[tap])
            for k in range(CHAINS):
                sums[k] = lanes_madd(weight, lanes_from_bytes(source + k * LANES), sums[k])
        for k in range(CHAINS):
            lanes_store(blended + i + k * LANES, sums[k])


cdef void blend_across(const float* blended, const Taps* across, int y, Work* work) noexcept nogil:
    """Blend a row's pixels into SIDE of them, each in the first three lanes of a vector."""
    cdef float pixels[STRIDE][LANES]
    cdef lanes sums[STRIDE]
    cdef Py_ssize_t tap, i
    cdef int place, k, channel
    for place in range(SIDE // STRIDE):
        for k in range(STRIDE):
            sums[k] = lanes_fill(0)
        for tap in range(across.count):
            for k in range(STRIDE):
                i = (place * STRIDE + k) * across.count + tap
                sums[k] = lanes_madd(
                    lanes_fill(across.weight[i]), lanes_load(blended + 3 * across.source[i]), sums[k]
                )
        for k in range(STRIDE):
            lanes_store(pixels[k], sums[k])
            for channel in range(3):
                work.rows[y % WINDOW][channel][k][place] = pixels[k][2 - channel] - MEAN_BGR[channel]


cdef inline const float* pixels_at(const Work* work, int y, int channel, int x) noexcept nogil:
    return &work.rows[y % WINDOW][channel][x % STRIDE][x // STRIDE]


cdef void split_windows(Work* work, int top) noexcept nogil:
    cdef const float* upper_left
    cdef const float* upper_right
    cdef const float* lower_left
    cdef const float* lower_right
    cdef float upper_even, upper_odd, lower_even, lower_odd
    cdef int y, x, channel, term, place
    for y in range(HALF):
        for channel in range(3):
            for x in range(HALF):
                term = (y * 3 + channel) * HALF + x
                upper_left = pixels_at(work, top + y, channel, x)
                upper_right = pixels_at(work, top + y, channel, WINDOW - 1 - x)
                lower_left = pixels_at(work, top + WINDOW - 1 - y, channel, x)
                lower_right = pixels_at(work, top + WINDOW - 1 - y, channel, WINDOW - 1 - x)
                for place in range(PLACES + 2):  # a whole number of vectors
                    upper_even = upper_left[place] + upper_right[place]
                    upper_odd = upper_left[place] - upper_right[place]
                    lower_even = lower_left[place] + lower_right[place]
                    lower_odd = lower_left[place] - lower_right[place]
                    work.windows[0][term][place] = upper_even + lower_even
                    work.windows[1][term][place] = upper_odd + lower_odd
                    work.windows[2][term][place] = upper_even - lower_even
                    work.windows[3][term][place] = upper_odd - lower_odd


cdef inline void multiply_tile(const float* windows, const float* filters, float* out) noexcept nogil:
    """Apply two vectors of filters at TILE places."""
    cdef lanes first[TILE]
    cdef lanes second[TILE]
    cdef lanes low, high, value
    cdef int term, place
    for place in range(TILE):
        first[place] = second[place] = lanes_fill(0)
    for term in range(TERMS):
        low = lanes_load(filters + 2 * LANES * term)
        high = lanes_load(filters + 2 * LANES * term + LANES)
        for place in range(TILE):
            value = lanes_fill(windows[term * PADDED + place])
            first[place] = lanes_madd(value, low, first[place])
            second[place] = lanes_madd(value, high, second[place])
    for place in range(TILE):
        lanes_store(out + place * FILTERS, first[place])
        lanes_store(out + place * FILTERS + LANES, second[place])


cdef void respond(Work* work, const float* bias) noexcept nogil:
    """Fill ``responses[mirror]``, where bit 0 of ``mirror`` is left-right and bit 1 is up-down."""
    cdef float plain, across, down, both
    cdef int part, pair, tile, place, k
    for part in range(4):
        for pair in range(FILTERS // (2 * LANES)):
            for tile in range(PLACES // TILE):
                multiply_tile(
                    &work.windows[part][0][tile * TILE],
                    &work.filters[part][pair * 2 * LANES * TERMS],
                    &work.responses[part][tile * TILE][pair * 2 * LANES],
                )
    for place in range(PLACES):
        for k in range(FILTERS):
            plain, across = work.responses[0][place][k] + bias[k], work.responses[1][place][k]
            down, both = work.responses[2][place][k], work.responses[3][place][k]
            work.responses[0][place][k] = (plain + across) + (down + both)
            work.responses[1][place][k] = (plain - across) + (down - both)
            work.responses[2][place][k] = (plain + across) - (down + both)
            work.responses[3][place][k] = (plain - across) - (down - both)


cdef void pool(const Work* work, int row, int mirror, int grid, float* maxima) noexcept nogil:
    """Raise the grid × grid × FILTERS maxima to this row's responses."""
    cdef double size = <double>PLACES / grid
    cdef lanes top[24]  # enough for the narrowest vectors
    cdef const float* response
    cdef float* patch
    cdef int p, q, place, k
    if mirror & 2:
        row = PLACES - 1 - row
    for p in range(grid):
        if not <int>(p * size) <= row < <int>(p * size + size):
            continue
        for q in range(grid):
            patch = maxima + (p * grid + q) * FILTERS
            for k in range(FILTERS // LANES):
                top[k] = lanes_load(patch + k * LANES)
            for place in range(<int>(q * size), min(<int>(q * size + size), <int>PLACES)):
                response = work.responses[mirror][PLACES - 1 - place if mirror & 1 else place]
                for k in range(FILTERS // LANES):
                    top[k] = lanes_max(top[k], lanes_load(response + k * LANES))
            for k in range(FILTERS // LANES):
                lanes_store(patch + k * LANES, top[k])


cdef int pool_picture(
    const uint8_t* rgb, Py_ssize_t height, Py_ssize_t width, const float* weights, const float* bias,
    const Pooling* poolings,
) noexcept nogil:
    """Raise each pooling's maxima to its patches' largest responses. Return 0, or -1 without memory."""
    cdef void* memory = calloc(CACHE_LINE + sizeof(Work) + (3 * width + LANES) * sizeof(float), 1)
    cdef Taps down = make_taps(height), across = make_taps(width)
    cdef int status = 0 if memory and down.source and across.source else -1, y, top, i
    cdef Work* work
    if status == 0:
        work = <Work*>on_cache_line(memory)
        split_filters(weights, work)
        for y in range(SIDE):
            blend_down(rgb, 3 * width, &down, y, <float*>(work + 1))
            blend_across(<float*>(work + 1), &across, y, work)
            top = y + 1 - WINDOW
            if top >= 0 and top % STRIDE == 0:
                split_windows(work, top)
                respond(work, bias)
                for i in range(POOLINGS):
                    pool(work, top // STRIDE, poolings[i].mirror, poolings[i].grid, poolings[i].maxima)
    free(memory)
    free(down.source)
    free(across.source)
    return status


cdef int summarise(
    const uint8_t* rgb, Py_ssize_t height, Py_ssize_t width, const float* weights, const float* bias,
    int sparseness_grid, int variability_grid, double* values,
) noexcept nogil:
    cdef Pooling maps[POOLINGS]
    cdef Py_ssize_t patches = 0
    cdef int i
    for i in range(POOLINGS):
        maps[i] = Pooling(i if i < MIRRORS else 0, SYMMETRY_GRID, NULL)
    maps[PARTS].grid, maps[WHOLE].grid = SIMILARITY_GRID, 1
    maps[SPARSE].grid, maps[VARIABLE].grid = sparseness_grid, variability_grid
    for i in range(POOLINGS):
        patches += maps[i].grid * maps[i].grid
    maps[0].maxima = <float*>calloc(patches * FILTERS, sizeof(float))
    if not maps[0].maxima:
        return -1
    for i in range(1, POOLINGS):
        maps[i].maxima = maps[i - 1].maxima + maps[i - 1].grid * maps[i - 1].grid * FILTERS
    cdef int status = pool_picture(rgb, height, width, weights, bias, maps)
    for i in range(1, MIRRORS):
        values[i - 1] = symmetry(maps[0].maxima, maps[i].maxima, SYMMETRY_GRID * SYMMETRY_GRID)
    values[3] = similarity(maps[PARTS].maxima, maps[WHOLE].maxima)
    values[4] = sparseness(maps[SPARSE].maxima, sparseness_grid * sparseness_grid)
    values[5] = variability(maps[VARIABLE].maxima, variability_grid * variability_grid)
    free(maps[0].maxima)
    return status


def measure(
    const uint8_t[:, :, ::1] rgb, const float[:, :, :, ::1] weights, const float[::1] bias,
    int sparseness_grid, int variability_grid,
):
    """Return the three symmetries, self-similarity, sparseness and variability. NaN: no filter responds."""
    cdef double values[6]
    cdef int status
    if min(rgb.shape[0], rgb.shape[1]) < 1 or rgb.shape[2] != 3 or bias.shape[0] != FILTERS:
        raise ValueError("rgb needs pixels of 3 channels, and bias 96 values")
    if (weights.shape[0], weights.shape[1], weights.shape[2], weights.shape[3]) != (11, 11, 3, FILTERS):
        raise ValueError("weights must be 11 × 11 × 3 × 96")
    if not (1 <= sparseness_grid <= PLACES and 1 <= variability_grid <= PLACES):
        raise ValueError("a grid must be from 1 to 126")
    with nogil:
        status = summarise(
            &rgb[0, 0, 0], rgb.shape[0], rgb.shape[1], &weights[0, 0, 0, 0], &bias[0],
            sparseness_grid, variability_grid, values,
        )
    if status:
        raise MemoryError
    return values
