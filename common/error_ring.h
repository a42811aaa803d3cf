/* The entries of the segment's ring of errors, which the daemon writes and the recorder reads.
 *
 * They are read in order, with a place on the wall clock that counts whole seconds. Most entries
 * describe the second at that place, and move it on by one. */
#ifndef FASTCLOCK_COMMON_ERROR_RING_H
#define FASTCLOCK_COMMON_ERROR_RING_H

#include "ns.h"

#define LONGEST_JUMP_S ((1 << 28) - 1)
/* The audit of a day reads only that day's file and the next. */
#define LONGEST_WITHDRAWAL_S 86400
#define REFERENCE_NUMBERS 4

enum error_entry_kind {
    ENTRY_OF_SECOND,
    ENTRY_OF_JUMP,       /* moves the place by `seconds` */
    ENTRY_OF_WITHDRAWAL, /* that many seconds before the place turn out to be unknown */
    ENTRY_OF_BREAK       /* the entries before it cannot be dated */
};

struct error_entry {
    enum error_entry_kind kind;
    int64_t seconds;
    enum fastclock_sync state; /* the worst in the second */
    uint32_t source, doubt;
    uint32_t reference_number; /* modulo REFERENCE_NUMBERS */
    int64_t error_ns;          /* the worst while it was known; 0 if it never was */
};

#define MANTISSA_BITS 14
#define MARK_BITS (UINT32_C(3) << 30)
#define WITHDRAWAL_BIT (UINT32_C(1) << 29)

/* Rounds the error up. */
static inline uint32_t pack_entry(const struct error_entry *entry)
{
    uint64_t mantissa = (uint64_t)earlier_of(entry->error_ns, INT64_MAX / 2);
    uint32_t exponent = 0;

    if (entry->kind == ENTRY_OF_WITHDRAWAL)
        return MARK_BITS | WITHDRAWAL_BIT | (entry->doubt & 31) << 24 | (uint32_t)entry->seconds;
    if (entry->kind != ENTRY_OF_SECOND)
        return MARK_BITS |
               (entry->kind == ENTRY_OF_JUMP ? (uint32_t)(entry->seconds + LONGEST_JUMP_S + 1) : 0);
    for (; mantissa >> MANTISSA_BITS; exponent++)
        mantissa = (mantissa + 1) / 2;
    return (uint32_t)entry->state << 30 | (entry->source & 7) << 27 | (entry->doubt & 31) << 22 |
           entry->reference_number % REFERENCE_NUMBERS << 20 | exponent << MANTISSA_BITS |
           (uint32_t)mantissa;
}

static inline struct error_entry unpack_entry(uint32_t word)
{
    const uint32_t exponent = word >> MANTISSA_BITS & 63;

    if (word == MARK_BITS)
        return (struct error_entry){ENTRY_OF_BREAK};
    if (word >= (MARK_BITS | WITHDRAWAL_BIT))
        return (struct error_entry){ENTRY_OF_WITHDRAWAL, word & 0xffffff, .doubt = word >> 24 & 31};
    if (word > MARK_BITS)
        return (struct error_entry){ENTRY_OF_JUMP,
                                    (int64_t)(word - MARK_BITS) - LONGEST_JUMP_S - 1};
    return (struct error_entry){
        .state = (enum fastclock_sync)(word >> 30),
        .source = word >> 27 & 7,
        .doubt = word >> 22 & 31,
        .reference_number = word >> 20 & 3,
        .error_ns = (int64_t)(word & ((1 << MANTISSA_BITS) - 1))
                    << earlier_of(exponent, 63 - MANTISSA_BITS),
    };
}

/* How far an entry moves the place. */
static inline int64_t entry_advance_s(const struct error_entry *entry)
{
    return entry->kind == ENTRY_OF_SECOND ? 1 : entry->kind == ENTRY_OF_JUMP ? entry->seconds : 0;
}

/* Makes `into` cover the time of `more` too. The first reason for being unknown is kept. */
static inline void merge_entry(struct error_entry *into, const struct error_entry *more)
{
    if (into->state != FASTCLOCK_SYNC_UNKNOWN && more->state != FASTCLOCK_SYNC_SYNCHRONIZED) {
        into->state = more->state;
        into->doubt = more->doubt;
    }
    into->error_ns = later_of(into->error_ns, more->error_ns);
}

#endif
