/* Vectors as wide as the instruction set allows, for the loops that compilers do not vectorise well.
   lanes.pxd says what each operation does. Loads and stores need no alignment. */
#pragma once

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
typedef __m512 lanes;
typedef __m512d doubles;
#define MSC_X86(name) _mm512_##name

#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
typedef __m256 lanes;
typedef __m256d doubles;
#define MSC_X86(name) _mm256_##name

#elif defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define LANES 4
typedef __m128 lanes;
typedef __m128d doubles;
#define MSC_X86(name) _mm_##name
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
#if LANES > 4
#define lanes_madd MSC_X86(fmadd_ps)
#define doubles_madd MSC_X86(fmadd_pd)
#else
#define lanes_madd(a, b, c) lanes_add(lanes_mul(a, b), c)
#define doubles_madd(a, b, c) doubles_add(doubles_mul(a, b), c)
#endif

#elif defined(__aarch64__) || defined(_M_ARM64)
#include <arm_neon.h>
#define LANES 4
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

#else
#include <string.h>
#define LANES 4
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
#endif

#define DOUBLES (LANES / 2)
