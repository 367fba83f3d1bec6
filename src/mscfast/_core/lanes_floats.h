/* Part of lanes.h: vectors of floats and doubles, and transposes. lanes.pxd says what each operation does. */

static inline int32_t msc_four_bytes(const uint8_t *from) { int32_t four; memcpy(&four, from, 4); return four; }

#if LANES == 16
typedef __m512 lanes;
typedef __m512d doubles;
#define lanes_from_bytes(from) _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(msc_bytes_load(from)))
#define MSC_ZIP(a, i, b) _mm512_permutex2var_ps(a, _mm512_setr_epi32(i, i + 16, i + 1, i + 17, i + 2, i + 18, \
    i + 3, i + 19, i + 4, i + 20, i + 5, i + 21, i + 6, i + 22, i + 7, i + 23), b)
#define msc_lanes_zip_low(a, b) MSC_ZIP(a, 0, b)
#define msc_lanes_zip_high(a, b) MSC_ZIP(a, 8, b)

#elif LANES == 8
typedef __m256 lanes;
typedef __m256d doubles;
#define lanes_from_bytes(from) _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(from))))
#define MSC_ZIP(a, halves, b) _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), halves)
#define msc_lanes_zip_low(a, b) MSC_ZIP(a, 0x20, b)
#define msc_lanes_zip_high(a, b) MSC_ZIP(a, 0x31, b)

#elif defined(MSC_X86)
typedef __m128 lanes;
typedef __m128d doubles;
#define lanes_from_bytes(from) _mm_cvtepi32_ps(_mm_unpacklo_epi16( \
    _mm_unpacklo_epi8(_mm_cvtsi32_si128(msc_four_bytes(from)), _mm_setzero_si128()), _mm_setzero_si128()))
#define msc_lanes_zip_low _mm_unpacklo_ps
#define msc_lanes_zip_high _mm_unpackhi_ps
#endif

#if defined(MSC_X86)
#define lanes_load MSC_X86(loadu_ps)
#define lanes_store MSC_X86(storeu_ps)
#define lanes_fill MSC_X86(set1_ps)
#define lanes_add MSC_X86(add_ps)
#define lanes_sub MSC_X86(sub_ps)
#define lanes_mul MSC_X86(mul_ps)
#define lanes_max MSC_X86(max_ps)
#define doubles_load MSC_X86(loadu_pd)
#define doubles_store MSC_X86(storeu_pd)
#define doubles_fill MSC_X86(set1_pd)
#define doubles_add MSC_X86(add_pd)
#define doubles_sub MSC_X86(sub_pd)
#define doubles_mul MSC_X86(mul_pd)
typedef __m128i msc_bytes;
#define msc_bytes_load(from) _mm_loadu_si128((const __m128i *)(from))
#define msc_bytes_store(to, v) _mm_storeu_si128((__m128i *)(to), v)
#define msc_bytes_zip_low _mm_unpacklo_epi8
#define msc_bytes_zip_high _mm_unpackhi_epi8
#if LANES > 4
#define lanes_madd MSC_X86(fmadd_ps)
#define doubles_madd MSC_X86(fmadd_pd)
#else
#define lanes_madd(a, b, c) lanes_add(lanes_mul(a, b), c)
#define doubles_madd(a, b, c) doubles_add(doubles_mul(a, b), c)
#endif

#elif defined(MSC_NEON)
typedef float32x4_t lanes;
typedef float64x2_t doubles;
#define lanes_load vld1q_f32
#define lanes_store vst1q_f32
#define lanes_fill vdupq_n_f32
#define lanes_add vaddq_f32
#define lanes_sub vsubq_f32
#define lanes_mul vmulq_f32
#define lanes_max vmaxq_f32
#define lanes_madd(a, b, c) vfmaq_f32(c, a, b)
#define doubles_load vld1q_f64
#define doubles_store vst1q_f64
#define doubles_fill vdupq_n_f64
#define doubles_add vaddq_f64
#define doubles_sub vsubq_f64
#define doubles_mul vmulq_f64
#define doubles_madd(a, b, c) vfmaq_f64(c, a, b)
#define lanes_from_bytes(from) \
    vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8((uint32_t)msc_four_bytes(from))))))
#define msc_lanes_zip_low vzip1q_f32
#define msc_lanes_zip_high vzip2q_f32
typedef uint8x16_t msc_bytes;
#define msc_bytes_load vld1q_u8
#define msc_bytes_store vst1q_u8
#define msc_bytes_zip_low vzip1q_u8
#define msc_bytes_zip_high vzip2q_u8

#else
typedef struct { float at[4]; } lanes;
typedef struct { double at[2]; } doubles;
#define MSC_EACH(type, expression) \
    { type v; for (size_t i = 0; i < sizeof v.at / sizeof v.at[0]; i++) v.at[i] = (expression); return v; }
#define MSC_PLAIN(type, real) \
    static inline type type##_load(const real *from) MSC_EACH(type, from[i]) \
    static inline void type##_store(real *to, type v) { memcpy(to, &v, sizeof v); } \
    static inline type type##_fill(real x) MSC_EACH(type, x) \
    static inline type type##_add(type a, type b) MSC_EACH(type, a.at[i] + b.at[i]) \
    static inline type type##_sub(type a, type b) MSC_EACH(type, a.at[i] - b.at[i]) \
    static inline type type##_mul(type a, type b) MSC_EACH(type, a.at[i] * b.at[i]) \
    static inline type type##_max(type a, type b) MSC_EACH(type, a.at[i] > b.at[i] ? a.at[i] : b.at[i]) \
    static inline type type##_madd(type a, type b, type c) MSC_EACH(type, a.at[i] * b.at[i] + c.at[i])
MSC_PLAIN(lanes, float)
MSC_PLAIN(doubles, double)
static inline lanes lanes_from_bytes(const uint8_t *from) MSC_EACH(lanes, from[i])
static inline lanes msc_lanes_zip_low(lanes a, lanes b) MSC_EACH(lanes, (i % 2 ? b : a).at[i / 2])
static inline lanes msc_lanes_zip_high(lanes a, lanes b) MSC_EACH(lanes, (i % 2 ? b : a).at[2 + i / 2])
typedef struct { uint8_t at[16]; } msc_bytes;
static inline msc_bytes msc_bytes_load(const uint8_t *from) MSC_EACH(msc_bytes, from[i])
static inline void msc_bytes_store(uint8_t *to, msc_bytes v) { memcpy(to, &v, sizeof v); }
static inline msc_bytes msc_bytes_zip_low(msc_bytes a, msc_bytes b) MSC_EACH(msc_bytes, (i % 2 ? b : a).at[i / 2])
static inline msc_bytes msc_bytes_zip_high(msc_bytes a, msc_bytes b)
    MSC_EACH(msc_bytes, (i % 2 ? b : a).at[8 + i / 2])
#endif

/* Interleaving the first half of a square's rows with the second, log2(side) times, transposes it. */
#define MSC_TRANSPOSE(name, item, vector, side, rounds, load, store, zip) \
    static inline void name(const item *from, ptrdiff_t stride, item *to, ptrdiff_t to_stride) { \
        vector rows[rounds + 1][side]; \
        for (int i = 0; i < side; i++) rows[0][i] = load(from + i * stride); \
        for (int r = 0; r < rounds; r++) \
            for (int i = 0; i < side / 2; i++) { \
                rows[r + 1][2 * i] = zip##_low(rows[r][i], rows[r][side / 2 + i]); \
                rows[r + 1][2 * i + 1] = zip##_high(rows[r][i], rows[r][side / 2 + i]); \
            } \
        for (int i = 0; i < side; i++) store(to + i * to_stride, rows[rounds][i]); \
    }
MSC_TRANSPOSE(transpose_floats, float, lanes, LANES, 2 + LANES / 8, lanes_load, lanes_store, msc_lanes_zip)
MSC_TRANSPOSE(transpose_bytes, uint8_t, msc_bytes, 16, 4, msc_bytes_load, msc_bytes_store, msc_bytes_zip)
