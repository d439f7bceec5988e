#include "type/cpu.h"

enum vectors cpu_vectors;

#ifdef __x86_64__

/* The C library has asked the CPU already. Asking again takes many microseconds in a virtual
 * machine, where each question is a trap. */
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define HAS(libc_name, compiler_name) CPU_FEATURE_ACTIVE(libc_name)
#else
#define HAS(libc_name, compiler_name) (__builtin_cpu_init(), __builtin_cpu_supports(compiler_name))
#endif

/* Every CPU with the BW and DQ parts of AVX-512 has the VL part too. */
void cpu_start(void) {
    if (HAS(AVX512F, "avx512f") && HAS(AVX512BW, "avx512bw") && HAS(AVX512DQ, "avx512dq"))
        cpu_vectors = HAS(AVX512_VBMI2, "avx512vbmi2") ? VECTORS_AVX512_COMPRESS : VECTORS_AVX512;
    else if (HAS(AVX2, "avx2"))
        cpu_vectors = VECTORS_AVX2;
}

#else

void cpu_start(void) {}

#endif
