#include "memory.h"

/* Change this with any change to struct utc_memory or its meaning. */
#define FORMAT UINT64_C(1)

/* The checksum comes first. */
#define WORDS (sizeof(struct utc_memory) / sizeof(uint64_t))
_Static_assert(1 + WORDS <= FASTCLOCK_DAEMON_WORDS, "the segment has no room for it");

/* Never 0. */
static uint64_t checksum(const uint64_t *words)
{
    uint64_t sum = FORMAT;

    for (size_t i = 0; i < WORDS; i++) {
        sum = (sum ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return sum | 1;
}

void utc_save(struct fastclock_segment *segment, const struct utc_memory *memory)
{
    uint64_t words[WORDS];

    memcpy(words, memory, sizeof words);
    FASTCLOCK_STORE(segment->daemon_memory[0], checksum(words));
    memcpy(segment->daemon_memory + 1, words, sizeof words);
}

enum recall utc_recall(const struct fastclock_segment *segment, struct utc_memory *memory)
{
    const uint64_t *words = segment->daemon_memory + 1;

    if (segment->daemon_memory[0] == 0)
        return NOTHING_SAVED;
    if (segment->daemon_memory[0] != checksum(words))
        return UNREADABLE;
    memcpy(memory, words, sizeof *memory);
    return RECALLED;
}
