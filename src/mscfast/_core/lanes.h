/* A vector of floats, for the filter loops whose sums must stay in registers. Loads need no alignment. */
#pragma once

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
typedef __m512 lanes;
#define lanes_load _mm512_loadu_ps
#define lanes_store _mm512_storeu_ps
#define lanes_fill _mm512_set1_ps
#define lanes_max _mm512_max_ps
#define lanes_madd _mm512_fmadd_ps

#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
typedef __m256 lanes;
#define lanes_load _mm256_loadu_ps
#define lanes_store _mm256_storeu_ps
#define lanes_fill _mm256_set1_ps
#define lanes_max _mm256_max_ps
#define lanes_madd _mm256_fmadd_ps

#elif defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define LANES 4
typedef __m128 lanes;
#define lanes_load _mm_loadu_ps
#define lanes_store _mm_storeu_ps
#define lanes_fill _mm_set1_ps
#define lanes_max _mm_max_ps
#define lanes_madd(a, b, c) _mm_add_ps(_mm_mul_ps(a, b), c)

#else
#include <string.h>
#define LANES 4
typedef struct { float at[LANES]; } lanes;
static inline lanes lanes_load(const float *from) { lanes v; memcpy(&v, from, sizeof v); return v; }
static inline void lanes_store(float *to, lanes v) { memcpy(to, &v, sizeof v); }
static inline lanes lanes_fill(float x) { lanes v = {{x, x, x, x}}; return v; }
static inline lanes lanes_max(lanes a, lanes b) {
    for (int i = 0; i < LANES; i++) a.at[i] = a.at[i] > b.at[i] ? a.at[i] : b.at[i];
    return a;
}
static inline lanes lanes_madd(lanes a, lanes b, lanes c) {
    for (int i = 0; i < LANES; i++) c.at[i] += a.at[i] * b.at[i];
    return c;
}
#endif
