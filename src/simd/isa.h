/* Each file in simd/kernels is compiled once per instruction set, and ends in a table of its
 * functions. This header picks among those tables at run time. */
#ifndef CLEAVE_SIMD_ISA_H
#define CLEAVE_SIMD_ISA_H

#include "base/status.h"

typedef enum Isa { ISA_BASELINE, ISA_NEON, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

/* Takes the set that CLEAVE_ISA names, or else the widest that this CPU runs. */
Status isa_choose(Error *error);

Isa isa_active(void);
const char *isa_name(Isa isa);

/* Defines `const Type *name(void)`, which gives the active set's table. */
#if defined(__x86_64__)
#define DECLARE_KERNELS(Type, name)                                                                \
    extern const Type name##_baseline, name##_avx2, name##_avx512;                                 \
    static inline const Type *name(void)                                                           \
    {                                                                                              \
        Isa isa = isa_active();                                                                    \
        return isa == ISA_AVX512 ? &name##_avx512                                                  \
               : isa == ISA_AVX2 ? &name##_avx2                                                    \
                                 : &name##_baseline;                                               \
    }
#elif defined(__aarch64__)
#define DECLARE_KERNELS(Type, name)                                                                \
    extern const Type name##_baseline, name##_neon;                                                \
    static inline const Type *name(void)                                                           \
    {                                                                                              \
        return isa_active() == ISA_NEON ? &name##_neon : &name##_baseline;                         \
    }
#else
#define DECLARE_KERNELS(Type, name)                                                                \
    extern const Type name##_baseline;                                                             \
    static inline const Type *name(void) { return &name##_baseline; }
#endif

/* Flushes denormals to zero on this thread, where they would stall it. Returns the old mode. */
unsigned long denormals_flush(void);
void denormals_restore(unsigned long mode);

/* For a loop that waits by spinning: leaves the core to its other hardware thread for a moment. */
void cpu_relax(void);

#endif
