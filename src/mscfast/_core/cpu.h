/* Which vector instructions both the processor and the operating system support. */
#pragma once

/* 0: baseline, 1: AVX2, 2: AVX-512. The features match the compiler flags in meson.build. */
#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>

static int msc_vector_level(void) {
    const unsigned fma_popcnt_osxsave = 1u << 12 | 1u << 23 | 1u << 27;
    const unsigned bmi_avx2_bmi2 = 1u << 3 | 1u << 5 | 1u << 8;
    const unsigned f_dq_cd_bw_vl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
    int basic[4], extended[4];
    __cpuid(basic, 1);
    if ((basic[2] & fma_popcnt_osxsave) != fma_popcnt_osxsave) return 0;
    __cpuidex(extended, 7, 0);
    const unsigned long long saved_registers = _xgetbv(0);
    if ((saved_registers & 0x06) != 0x06 || (extended[1] & bmi_avx2_bmi2) != bmi_avx2_bmi2) return 0;
    return (saved_registers & 0xe0) == 0xe0 && (extended[1] & f_dq_cd_bw_vl) == f_dq_cd_bw_vl ? 2 : 1;
}
#elif defined(__x86_64__)
#define MSC_HAS __builtin_cpu_supports

static int msc_vector_level(void) {
    if (!(MSC_HAS("avx2") && MSC_HAS("fma") && MSC_HAS("bmi") && MSC_HAS("bmi2") && MSC_HAS("popcnt")))
        return 0;
    return MSC_HAS("avx512f") && MSC_HAS("avx512bw") && MSC_HAS("avx512dq") && MSC_HAS("avx512vl")
        && MSC_HAS("avx512cd") ? 2 : 1;
}
#else
static int msc_vector_level(void) { return 0; }
#endif
