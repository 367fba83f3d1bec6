/* The one header for vector instructions, in the loops that compilers do not vectorise well. Each operation has
   a form for x86, one for Arm's NEON and one in plain C. Loads and stores need no alignment. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* LANES is the number of floats in a vector. MSC_X86 spells an intrinsic of that width. */
#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define MSC_X86(name) _mm512_##name
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define MSC_X86(name) _mm256_##name
#elif defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define LANES 4
#define MSC_X86(name) _mm_##name
#elif defined(__aarch64__) || defined(_M_ARM64)
#include <arm_neon.h>
#define LANES 4
#define MSC_NEON
#else
#define LANES 4
#endif
#define DOUBLES (LANES / 2)

#if defined(__GNUC__)
#define fetch_line __builtin_prefetch
#elif defined(MSC_X86)
#define fetch_line(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define fetch_line(address) ((void)(address))
#endif

#include "lanes_copies.h"
#include "lanes_floats.h"
#include "lanes_ints.h"
#include "lanes_quads.h"
