#include "simd/isa.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static const char *const NAMES[ISA_COUNT] = {"baseline", "neon", "avx2", "avx512"};

static _Atomic Isa active;

static bool cpu_runs(Isa isa)
{
#if defined(__x86_64__)
    if (isa == ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi");
#ifdef CLEAVE_EMULATE_AVX512
    if (isa == ISA_AVX512)
        return cpu_runs(ISA_AVX2);
#endif
    if (isa == ISA_AVX512)
        return cpu_runs(ISA_AVX2) && __builtin_cpu_supports("avx512f") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512bw");
#elif defined(__aarch64__)
    if (isa == ISA_NEON)
        return true;
#endif
    return isa == ISA_BASELINE;
}

Status isa_choose(Error *error)
{
    const char *wanted = getenv("CLEAVE_ISA");
    for (int isa = ISA_COUNT - 1; isa >= 0; isa--) {
        if (cpu_runs((Isa)isa) && (!wanted || !*wanted || strcmp(wanted, NAMES[isa]) == 0)) {
            active = (Isa)isa;
            return STATUS_OK;
        }
    }
    return error_set(error,
                     "CLEAVE_ISA is '%s', which this CPU cannot run; unset it, or name one of "
                     "avx512, avx2, neon and baseline that it can",
                     wanted);
}

Isa isa_active(void) { return active; }

const char *isa_name(Isa isa) { return NAMES[isa]; }

unsigned long denormals_flush(void)
{
    unsigned long mode = 0;
#if defined(__x86_64__)
    enum { FLUSH_RESULTS = 1 << 15, FLUSH_INPUTS = 1 << 6 };
    mode = _mm_getcsr();
    denormals_restore(mode | FLUSH_RESULTS | FLUSH_INPUTS);
#elif defined(__aarch64__)
    enum { FLUSH_TO_ZERO = 1 << 24 };
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    denormals_restore(mode | FLUSH_TO_ZERO);
#endif
    return mode;
}

void denormals_restore(unsigned long mode)
{
#if defined(__x86_64__)
    _mm_setcsr((unsigned)mode);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#else
    (void)mode;
#endif
}

void cpu_relax(void)
{
#if defined(__x86_64__)
    _mm_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}
