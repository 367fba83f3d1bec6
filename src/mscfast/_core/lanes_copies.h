/* Part of lanes.h: 64 doubles under a mask of 64 bits, for the forest's shuffles. */

/* Return the set of values that are at most the threshold. */
static inline uint64_t msc_copies_up_to(const double *values, double threshold) {
    uint64_t copies = 0;
#if LANES == 16
#define MSC_EIGHT(c) _mm512_cmp_pd_mask(_mm512_set1_pd(threshold), _mm512_loadu_pd(values + c), _CMP_GE_OQ)
    for (int c = 0; c < 64; c += 16) copies |= (uint64_t)_mm512_kunpackb(MSC_EIGHT(c + 8), MSC_EIGHT(c)) << c;
#elif LANES == 8
#define MSC_FOUR(c) _mm256_cmp_pd(_mm256_set1_pd(threshold), _mm256_loadu_pd(values + c), _CMP_GE_OQ)
    for (int c = 0; c < 64; c += 4) copies |= (uint64_t)_mm256_movemask_pd(MSC_FOUR(c)) << c;
#elif defined(MSC_NEON)
    uint64x2_t bits = vdupq_n_u64(0); /* of the even values, and of the odd ones; true is -1 */
    for (int c = 62; c >= 0; c -= 2)
        bits = vsubq_u64(vshlq_n_u64(bits, 2), vcleq_f64(vld1q_f64(values + c), vdupq_n_f64(threshold)));
    copies = vgetq_lane_u64(bits, 0) | vgetq_lane_u64(bits, 1) << 1;
#else
    for (int c = 63; c >= 0; c--) copies += copies + (values[c] <= threshold);
#endif
    return copies;
}

/* Add a value to the sums in a set. */
static inline void msc_add_to_copies(double *sums, uint64_t copies, double value) {
#if LANES == 16
    for (int c = 0; c < 64; c += 8) {
        const __m512d added = _mm512_maskz_mov_pd((__mmask8)(copies >> c), _mm512_set1_pd(value));
        _mm512_storeu_pd(sums + c, _mm512_add_pd(_mm512_loadu_pd(sums + c), added));
    }
#elif LANES == 8
    __m256i signs = _mm256_sllv_epi64(_mm256_set1_epi64x((int64_t)copies), _mm256_set_epi64x(0, 1, 2, 3));
    for (int c = 60; c >= 0; c -= 4, signs = _mm256_slli_epi64(signs, 4)) {
        const __m256d added =
            _mm256_blendv_pd(_mm256_setzero_pd(), _mm256_set1_pd(value), _mm256_castsi256_pd(signs));
        _mm256_storeu_pd(sums + c, _mm256_add_pd(_mm256_loadu_pd(sums + c), added));
    }
#elif defined(MSC_NEON)
    uint64x2_t bits = vcombine_u64(vcreate_u64(1), vcreate_u64(2));
    for (int c = 0; c < 64; c += 2, bits = vshlq_n_u64(bits, 2)) {
        const float64x2_t added = vbslq_f64(vtstq_u64(vdupq_n_u64(copies), bits), vdupq_n_f64(value), vdupq_n_f64(0));
        vst1q_f64(sums + c, vaddq_f64(vld1q_f64(sums + c), added));
    }
#else
    const double added[4][2] = {{0, 0}, {value, 0}, {0, value}, {value, value}};
    for (int c = 0; c < 64; c += 2, copies >>= 2) {
        sums[c] += added[copies & 3][0];
        sums[c + 1] += added[copies & 3][1];
    }
#endif
}
