/* Many counter values in one whole epoch, by AVX2. Inline, since an epoch may have only a few. */
#ifndef FASTCLOCK_CLIENT_CONVERT_VECTOR_AVX2_H
#define FASTCLOCK_CLIENT_CONVERT_VECTOR_AVX2_H

#include <immintrin.h>

#include "vector.h"

#define AVX2 __attribute__((target("avx2")))

struct wide_line {
    __m256i cycle_last, mult_low, mult_high, base_ns;
};

static inline AVX2 __m256i wide(uint64_t value)
{
    return _mm256_set1_epi64x((long long)value);
}

static inline AVX2 __m256i wide_load(const void *place)
{
    return _mm256_loadu_si256((const __m256i *)place);
}

static inline AVX2 __m256i wide_ns(const struct wide_line *line, __m256i cycles, bool is_slow)
{
    __m256i product = _mm256_mul_epu32(cycles, line->mult_low);

    if (is_slow)
        product = _mm256_add_epi64(
            product, _mm256_slli_epi64(_mm256_mul_epu32(cycles, line->mult_high), 32));
    return _mm256_add_epi64(line->base_ns, _mm256_srli_epi64(product, FASTCLOCK_SHIFT));
}

/* For a whole epoch, whose length is a power of two: one test of the high bits then covers eight
 * values. `is_slow` says that a cycle lasts a nanosecond or more. */
static inline __attribute__((always_inline)) AVX2 size_t
epoch_at_speed(const struct fastclock_stretch *stretch, const uint64_t *counters, int64_t *ns,
               size_t count, bool is_slow)
{
    const struct wide_line line = {wide(stretch->cycle_last), wide(stretch->mult),
                                   wide(stretch->mult >> 32), wide((uint64_t)stretch->base_ns)};
    const __m256i beyond = wide(~(stretch->cycles - 1));
    size_t i = 0;

    for (; i + 8 <= count; i += 8) {
        const __m256i a = wide_load(counters + i), b = wide_load(counters + i + 4);
        const __m256i a_cycles = _mm256_sub_epi64(a, line.cycle_last);
        const __m256i b_cycles = _mm256_sub_epi64(b, line.cycle_last);
        __m256i a_ns = wide_ns(&line, a_cycles, is_slow), b_ns = wide_ns(&line, b_cycles, is_slow);
        if (FASTCLOCK_LIKELY(_mm256_testz_si256(_mm256_or_si256(a_cycles, b_cycles), beyond))) {
            _mm256_storeu_si256((__m256i *)(ns + i), a_ns);
            _mm256_storeu_si256((__m256i *)(ns + i + 4), b_ns);
            continue;
        }
        /* The epoch ends among these eight. All eight are stored, since a branch on where it ends
         * would be mispredicted. The caller converts the later ones again, so in a conversion in
         * place they must keep their counter values. */
        const __m256i a_in = _mm256_cmpeq_epi64(_mm256_and_si256(a_cycles, beyond), wide(0));
        const __m256i b_in = _mm256_cmpeq_epi64(_mm256_and_si256(b_cycles, beyond), wide(0));
        const unsigned inside = (unsigned)(_mm256_movemask_pd(_mm256_castsi256_pd(a_in)) |
                                           _mm256_movemask_pd(_mm256_castsi256_pd(b_in)) << 4);
        const unsigned done = (unsigned)__builtin_ctz(~inside);
        if ((const void *)counters == ns) {
            a_ns = _mm256_blendv_epi8(
                a, a_ns, _mm256_cmpgt_epi64(wide(done), _mm256_setr_epi64x(0, 1, 2, 3)));
            b_ns = _mm256_blendv_epi8(
                b, b_ns, _mm256_cmpgt_epi64(wide(done), _mm256_setr_epi64x(4, 5, 6, 7)));
        }
        _mm256_storeu_si256((__m256i *)(ns + i), a_ns);
        _mm256_storeu_si256((__m256i *)(ns + i + 4), b_ns);
        return i + done;
    }
    for (; i < count && fastclock_stretch_holds(stretch, counters[i]); i++)
        ns[i] = fastclock_stretch_ns(stretch, counters[i]);
    return i;
}

static inline AVX2 size_t epoch_by_avx2(const struct fastclock_stretch *stretch,
                                        const uint64_t *counters, int64_t *ns, size_t count)
{
    return stretch->mult >> 32 ? epoch_at_speed(stretch, counters, ns, count, true)
                               : epoch_at_speed(stretch, counters, ns, count, false);
}

#endif
