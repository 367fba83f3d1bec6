/* Part of lanes.h: a quad is four pairs of 64-bit words, held in registers for the forest's running sums.

   `codes` gives each pair one code, twice. `add_if_at_most` adds `share` to the pairs whose `code` is at most
   their `limit`. */

#if LANES == 16
typedef __m512i msc_quad;

#define msc_quad_load _mm512_loadu_si512
#define msc_quad_store _mm512_storeu_si512
#define msc_quad_zero _mm512_setzero_si512
#define msc_quad_add _mm512_add_epi64
#define msc_quad_repeat(pair) _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)(pair)))
#define msc_quad_codes(a, b, c, d) _mm512_set_epi64(d, d, c, c, b, b, a, a)
#define msc_quad_add_if_at_most(sums, share, code, limit) \
    _mm512_mask_add_epi64(sums, _mm512_cmple_epi64_mask(code, limit), sums, share)

#elif LANES == 8
typedef struct { __m256i half[2]; } msc_quad;
#define MSC_QUAD_OF(expression) msc_quad q; for (int h = 0; h < 2; h++) q.half[h] = (expression); return q

static inline msc_quad msc_quad_load(const void *pairs) {
    MSC_QUAD_OF(_mm256_loadu_si256((const __m256i *)pairs + h));
}
static inline void msc_quad_store(void *pairs, msc_quad q) {
    for (int h = 0; h < 2; h++) _mm256_storeu_si256((__m256i *)pairs + h, q.half[h]);
}
static inline msc_quad msc_quad_zero(void) { MSC_QUAD_OF(_mm256_setzero_si256()); }
static inline msc_quad msc_quad_add(msc_quad a, msc_quad b) {
    MSC_QUAD_OF(_mm256_add_epi64(a.half[h], b.half[h]));
}
static inline msc_quad msc_quad_repeat(const void *pair) {
    MSC_QUAD_OF(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)pair)));
}
static inline msc_quad msc_quad_codes(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    MSC_QUAD_OF(h ? _mm256_set_epi64x(d, d, c, c) : _mm256_set_epi64x(b, b, a, a));
}
static inline msc_quad msc_quad_add_if_at_most(msc_quad sums, msc_quad share, msc_quad code, msc_quad limit) {
    MSC_QUAD_OF(_mm256_add_epi64(
        sums.half[h], _mm256_andnot_si256(_mm256_cmpgt_epi64(code.half[h], limit.half[h]), share.half[h])));
}

#elif defined(MSC_NEON)
typedef struct { uint64x2_t pair[4]; } msc_quad;
#define MSC_QUAD_OF(expression) msc_quad q; for (int p = 0; p < 4; p++) q.pair[p] = (expression); return q
#define MSC_PAIR(bytes) vreinterpretq_u64_u8(vld1q_u8(bytes))

static inline msc_quad msc_quad_load(const void *pairs) { MSC_QUAD_OF(MSC_PAIR((const uint8_t *)pairs + 16 * p)); }
static inline void msc_quad_store(void *pairs, msc_quad q) {
    for (int p = 0; p < 4; p++) vst1q_u8((uint8_t *)pairs + 16 * p, vreinterpretq_u8_u64(q.pair[p]));
}
static inline msc_quad msc_quad_zero(void) { MSC_QUAD_OF(vdupq_n_u64(0)); }
static inline msc_quad msc_quad_add(msc_quad a, msc_quad b) { MSC_QUAD_OF(vaddq_u64(a.pair[p], b.pair[p])); }
static inline msc_quad msc_quad_repeat(const void *pair) { MSC_QUAD_OF(MSC_PAIR((const uint8_t *)pair)); }
static inline msc_quad msc_quad_codes(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    MSC_QUAD_OF(vdupq_n_u64(p == 0 ? a : p == 1 ? b : p == 2 ? c : d));
}
static inline msc_quad msc_quad_add_if_at_most(msc_quad sums, msc_quad share, msc_quad code, msc_quad limit) {
    MSC_QUAD_OF(vaddq_u64(sums.pair[p], vandq_u64(vcleq_u64(code.pair[p], limit.pair[p]), share.pair[p])));
}

#else
typedef struct { uint64_t word[8]; } msc_quad;
#define MSC_QUAD_OF(expression) msc_quad q; for (int w = 0; w < 8; w++) q.word[w] = (expression); return q

static inline msc_quad msc_quad_load(const void *pairs) { MSC_QUAD_OF(((const uint64_t *)pairs)[w]); }
static inline void msc_quad_store(void *pairs, msc_quad q) {
    for (int w = 0; w < 8; w++) ((uint64_t *)pairs)[w] = q.word[w];
}
static inline msc_quad msc_quad_zero(void) { MSC_QUAD_OF(0); }
static inline msc_quad msc_quad_add(msc_quad a, msc_quad b) { MSC_QUAD_OF(a.word[w] + b.word[w]); }
static inline msc_quad msc_quad_repeat(const void *pair) { MSC_QUAD_OF(((const uint64_t *)pair)[w & 1]); }
static inline msc_quad msc_quad_codes(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    MSC_QUAD_OF(w < 2 ? a : w < 4 ? b : w < 6 ? c : d);
}
static inline msc_quad msc_quad_add_if_at_most(msc_quad sums, msc_quad share, msc_quad code, msc_quad limit) {
    MSC_QUAD_OF(sums.word[w] + (share.word[w] & (((limit.word[w] - code.word[w]) >> 63) - 1)));
}
#endif
