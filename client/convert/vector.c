#include "vector.h"

size_t fastclock_convert_scalar(const struct fastclock_stretch *stretch, const uint64_t *counters,
                                int64_t *ns, size_t count)
{
    const struct fastclock_stretch line = *stretch; /* a store to `ns` could otherwise change it */
    size_t i = 0;

    for (; i < count && fastclock_stretch_holds(&line, counters[i]); i++)
        ns[i] = fastclock_stretch_ns(&line, counters[i]);
    return i;
}

/* Neither vector unit multiplies 64 bits. The cycles fit 32, so the product is made from the two
 * halves of `mult`, and wraps as the scalar one does. */

#if defined(__x86_64__)
#include <cpuid.h>

#include "vector_avx2.h"

static AVX2 size_t convert_by_avx2(const struct fastclock_stretch *stretch,
                                   const uint64_t *counters, int64_t *ns, size_t count)
{
    if (stretch->first != stretch->cycle_last || __builtin_popcountll(stretch->cycles) != 1)
        return fastclock_convert_scalar(stretch, counters, ns, count);
    return epoch_by_avx2(stretch, counters, ns, count);
}

/* Asked directly, because __builtin_cpu_supports needs libgcc, which Rust does not link. */
static bool has_avx2(void)
{
    const unsigned vector_state = 6; /* the kernel saves the SSE and AVX registers */
    unsigned a, b, c, d;

    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE))
        return false;
    __asm__ __volatile__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & vector_state) == vector_state && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
           (b & bit_AVX2);
}

vector_function *fastclock_vector_function(void)
{
    static vector_function *chosen;

    if (FASTCLOCK_UNLIKELY(!FASTCLOCK_LOAD(chosen)))
        FASTCLOCK_STORE(chosen, has_avx2() ? convert_by_avx2 : fastclock_convert_scalar);
    return FASTCLOCK_LOAD(chosen);
}

#elif defined(__aarch64__)
#include <arm_neon.h>

static inline int64x2_t pair_ns(const struct fastclock_stretch *line, uint64x2_t counters)
{
    const uint32x2_t cycles = vmovn_u64(vsubq_u64(counters, vdupq_n_u64(line->cycle_last)));
    const uint64x2_t high = vshlq_n_u64(vmull_n_u32(cycles, (uint32_t)(line->mult >> 32)), 32);
    const uint64x2_t product = vmlal_n_u32(high, cycles, (uint32_t)line->mult);

    return vreinterpretq_s64_u64(
        vsraq_n_u64(vdupq_n_u64((uint64_t)line->base_ns), product, FASTCLOCK_SHIFT));
}

static size_t convert_by_neon(const struct fastclock_stretch *stretch, const uint64_t *counters,
                              int64_t *ns, size_t count)
{
    const struct fastclock_stretch line = *stretch;
    const uint64x2_t first = vdupq_n_u64(line.first), cycles = vdupq_n_u64(line.cycles);
    size_t i = 0;

    for (; i + 4 <= count; i += 4) {
        const uint64x2_t a = vld1q_u64(counters + i), b = vld1q_u64(counters + i + 2);
        const uint64x2_t inside = vandq_u64(vcltq_u64(vsubq_u64(a, first), cycles),
                                            vcltq_u64(vsubq_u64(b, first), cycles));
        if (vminvq_u32(vreinterpretq_u32_u64(inside)) == 0)
            break;
        vst1q_s64(ns + i, pair_ns(&line, a));
        vst1q_s64(ns + i + 2, pair_ns(&line, b));
    }
    return i + fastclock_convert_scalar(&line, counters + i, ns + i, count - i);
}

vector_function *fastclock_vector_function(void)
{
    return convert_by_neon;
}

#else

vector_function *fastclock_vector_function(void)
{
    return fastclock_convert_scalar;
}

#endif
