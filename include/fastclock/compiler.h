/* Memory ordering and the few spellings that differ between C and C++. */
#ifndef FASTCLOCK_COMPILER_H
#define FASTCLOCK_COMPILER_H

/* Every shared word is written with FASTCLOCK_STORE and read with FASTCLOCK_LOAD, which pair: a
 * reader that sees a store sees all the writer's earlier ones. There are no free-standing fences,
 * which ThreadSanitizer cannot follow. */
#define FASTCLOCK_LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define FASTCLOCK_STORE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELEASE)

/* FASTCLOCK_LOAD(word) == value. A compiler never folds an atomic load into a comparison, though on
 * x86-64 that is as ordered, and an instruction shorter. */
#if defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__) && !defined(__clang_analyzer__)
#define FASTCLOCK_STILL(word, value)                    \
    __extension__({                                     \
        bool fastclock_equal;                           \
        __asm__ __volatile__("cmp {%2, %1|%1, %2}"      \
                             : "=@ccz"(fastclock_equal) \
                             : "m"(word), "r"(value)    \
                             : "memory");               \
        fastclock_equal;                                \
    })
/* Likewise value - FASTCLOCK_LOAD(word), as a uint64_t. */
#define FASTCLOCK_MINUS(value, word)                               \
    __extension__({                                                \
        uint64_t fastclock_rest = FASTCLOCK_CAST(uint64_t, value); \
        __asm__ __volatile__("sub {%1, %0|%0, %1}"                 \
                             : "+r"(fastclock_rest)                \
                             : "m"(word)                           \
                             : "cc", "memory");                    \
        fastclock_rest;                                            \
    })
#else
#define FASTCLOCK_STILL(word, value) (FASTCLOCK_LOAD(word) == (value))
#define FASTCLOCK_MINUS(value, word) \
    (FASTCLOCK_CAST(uint64_t, value) - FASTCLOCK_CAST(uint64_t, FASTCLOCK_LOAD(word)))
#endif

#define FASTCLOCK_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define FASTCLOCK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define FASTCLOCK_HELPER static inline __attribute__((always_inline, unused))
/* The static library, and a binding that carries its own copy, hide these symbols instead. */
#ifndef FASTCLOCK_EXPORT
#define FASTCLOCK_EXPORT __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define FASTCLOCK_CAST(type, value) static_cast<type>(value)
#else
#define FASTCLOCK_CAST(type, value) ((type)(value))
#endif

#endif
