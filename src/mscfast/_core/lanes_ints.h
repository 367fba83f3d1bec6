/* Part of lanes.h: vectors of LANES 32-bit integers. int_lanes.pxd says what each operation does. */

#if defined(MSC_X86)
#if LANES == 16
typedef __m512i msc_whole;
#define MSC_WHOLE(name) _mm512_##name##_si512
#elif LANES == 8
typedef __m256i msc_whole;
#define MSC_WHOLE(name) _mm256_##name##_si256
#else
typedef __m128i msc_whole;
#define MSC_WHOLE(name) _mm_##name##_si128
#endif
#if defined(__GNUC__) /* GCC copies a running sum at each step of a loop, unless its type has 32-bit lanes. */
typedef uint32_t ints __attribute__((vector_size(4 * LANES)));
#define MSC_AS(type, v) ((type)(v))
#else
typedef msc_whole ints;
#define MSC_AS(type, v) (v)
#endif
#define MSC_ON_TWO(operation, a, b) MSC_AS(ints, operation(MSC_AS(msc_whole, a), MSC_AS(msc_whole, b)))
#define ints_load(from) MSC_AS(ints, MSC_WHOLE(loadu)((const msc_whole *)(from)))
#define ints_store(to, v) MSC_WHOLE(storeu)((msc_whole *)(to), MSC_AS(msc_whole, v))
#define ints_fill(x) MSC_AS(ints, MSC_X86(set1_epi32)(x))
#define ints_add(a, b) MSC_ON_TWO(MSC_X86(add_epi32), a, b)
#define ints_sub(a, b) MSC_ON_TWO(MSC_X86(sub_epi32), a, b)
#define ints_and(a, b) MSC_ON_TWO(MSC_WHOLE(and), a, b)
#define ints_dot_halves(a, b) MSC_ON_TWO(MSC_X86(madd_epi16), a, b)
#define ints_high_half(v) MSC_AS(ints, MSC_X86(srai_epi32)(MSC_AS(msc_whole, v), 16))
#if LANES > 4
#define ints_mul(a, b) MSC_ON_TWO(MSC_X86(mullo_epi32), a, b)
#define ints_shift_down(v, bits) MSC_ON_TWO(MSC_X86(srav_epi32), v, ints_fill(bits))
#else
#define ints_mul(a, b) MSC_ON_TWO(msc_mullo, a, b)
#define ints_shift_down(v, bits) MSC_ON_TWO(_mm_sra_epi32, v, _mm_cvtsi32_si128(bits))
static inline __m128i msc_mullo(__m128i a, __m128i b) {
    const __m128i even = _mm_mul_epu32(a, b), odd = _mm_mul_epu32(_mm_srli_epi64(a, 32), _mm_srli_epi64(b, 32));
    return _mm_unpacklo_epi32(_mm_shuffle_epi32(even, 8), _mm_shuffle_epi32(odd, 8));
}
#endif

#elif defined(MSC_NEON)
typedef int32x4_t ints;
#define ints_load vld1q_s32
#define ints_store vst1q_s32
#define ints_fill vdupq_n_s32
#define ints_add vaddq_s32
#define ints_sub vsubq_s32
#define ints_and vandq_s32
#define ints_mul vmulq_s32
#define ints_high_half(v) vshrq_n_s32(v, 16)
#define ints_shift_down(v, bits) vshlq_s32(v, vdupq_n_s32(-(bits)))
static inline ints ints_dot_halves(ints a, ints b) {
    const int16x8_t x = vreinterpretq_s16_s32(a), y = vreinterpretq_s16_s32(b);
    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

#else
typedef struct { int32_t at[4]; } ints;
static inline ints ints_load(const int32_t *from) MSC_EACH(ints, from[i])
static inline void ints_store(int32_t *to, ints v) { memcpy(to, &v, sizeof v); }
static inline ints ints_fill(int32_t x) MSC_EACH(ints, x)
static inline ints ints_add(ints a, ints b) MSC_EACH(ints, a.at[i] + b.at[i])
static inline ints ints_sub(ints a, ints b) MSC_EACH(ints, a.at[i] - b.at[i])
static inline ints ints_and(ints a, ints b) MSC_EACH(ints, a.at[i] & b.at[i])
static inline ints ints_mul(ints a, ints b) MSC_EACH(ints, a.at[i] * b.at[i])
static inline ints ints_shift_down(ints v, int bits) MSC_EACH(ints, v.at[i] >> bits)
#define ints_high_half(v) ints_shift_down(v, 16)
static inline ints ints_dot_halves(ints a, ints b)
    MSC_EACH(ints, (int16_t)a.at[i] * (int16_t)b.at[i] + (a.at[i] >> 16) * (b.at[i] >> 16))
#endif
