/* cpu.h - which vector instructions the kernels may use on this machine. */
#pragma once

enum vectors {
    VECTORS_BASELINE,
    VECTORS_AVX2,
    VECTORS_AVX512,
    VECTORS_AVX512_COMPRESS, /* with VBMI2, which compresses and expands bytes */
};

/* Set by cpu_start. Tests lower it to reach the other kernels. */
extern enum vectors cpu_vectors;

void cpu_start(void);

#ifdef __x86_64__
#define FOR_AVX2 __attribute__((target("avx2")))
#define FOR_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))
#define FOR_AVX512_COMPRESS                                                                        \
    __attribute__((target("avx512f,avx512bw,avx512vbmi2,bmi2,popcnt,prfchw")))
#endif
