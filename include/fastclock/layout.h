/* The segment, byte for byte. It is compiled into users' programs, so no field ever moves or
 * changes meaning: new ones take reserved room. docs/segment.md describes it for readers in other
 * languages. */
#ifndef FASTCLOCK_LAYOUT_H
#define FASTCLOCK_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

#define FASTCLOCK_DEFAULT_SEGMENT "/run/fastclock/clock"
#define FASTCLOCK_MAGIC UINT64_C(0x4b434c4354534146) /* "FASTCLCK" in a little-endian file */
#define FASTCLOCK_LAYOUT_MAJOR 1
#define FASTCLOCK_LAYOUT_MINOR 4

#define FASTCLOCK_RING_SLOTS 2
/* One shift for every counter lets readers shift by a constant. */
#define FASTCLOCK_SHIFT 32
#define FASTCLOCK_REASON_BYTES 192

/* Indexes into base_ns and offset_ns. */
enum fastclock_clock {
    FASTCLOCK_MONOTONIC,
    FASTCLOCK_REALTIME,
    FASTCLOCK_BOOTTIME,
    FASTCLOCK_TAI,
    FASTCLOCK_CLOCKS
};

/* One epoch's line: time = base_ns[clock] + ((counter - cycle_last) * mult >> shift). */
struct fastclock_slot {
    uint64_t sequence;   /* the counter value at which the epoch ends; 0 while empty or written */
    uint64_t cycle_last; /* the counter value at which it begins */
    uint64_t mult;
    int64_t base_ns[FASTCLOCK_CLOCKS];
    uint32_t error_ns; /* most that the line is from the kernel's clock, if that keeps its rate */
    uint8_t shift;
    uint8_t reserved[3];
};

/* What outlives the slots, for a reader that finds none for its counter value. */
struct fastclock_timeline {
    int64_t floor_ns; /* monotonic; no slot that has left the ring went past it */
    int64_t offset_ns[FASTCLOCK_CLOCKS]; /* each clock minus monotonic */
    uint32_t history_capacity;           /* records after the first page; a power of two */
    uint32_t history_epoch_shift;        /* a counter value's record is (counter >> this) */
    uint64_t reserved[2];
};

/* The owner's low half is a robust futex word: the kernel clears these bits when it dies. */
#define FASTCLOCK_OWNER_ALIVE UINT64_C(0x3fffffff)

struct fastclock_coarse_line {
    uint64_t owner;
    int64_t time_ns[2]; /* monotonic, realtime */
    int64_t interval_ns;
    uint64_t reserved[12];
};

enum fastclock_verdict {
    FASTCLOCK_VERDICT_PENDING,
    FASTCLOCK_VERDICT_CLOCKSOURCE,
    FASTCLOCK_VERDICT_INVARIANT,
    FASTCLOCK_VERDICT_FORCED,
    FASTCLOCK_VERDICT_OFF,
    FASTCLOCK_VERDICT_NO_COUNTER,
    FASTCLOCK_VERDICT_NOT_INVARIANT,
    FASTCLOCK_VERDICT_UNSTABLE,
    FASTCLOCK_VERDICT_CORES_DIFFER,
    FASTCLOCK_VERDICT_KERNEL_TOO_COARSE,
    FASTCLOCK_VERDICT_COUNTER_SLOW,
    FASTCLOCK_VERDICT_CORE_UNANSWERED
};

/* The daemon's account of itself. No time is computed from it but a snapshot's. */
struct fastclock_report {
    int32_t pid; /* 0 after a clean exit */
    int32_t cpu;
    int64_t started_ns;   /* monotonic */
    int64_t heartbeat_ns; /* monotonic, at its last wake-up */
    uint64_t steady_mult; /* the rate over the servo's whole baseline, without steering */
    uint64_t missed_epochs;
    uint64_t steps;
    uint64_t restarts;
    uint64_t counter_jumps;
    uint32_t verdict;
    uint8_t counter_used;
    uint8_t uses_io_uring;
    uint8_t kernel_call_is_slow; /* its clocksource is a device, such as HPET */
    uint8_t reserved_flag;
    uint64_t dropped_log_lines; /* by the present daemon */
    uint64_t pid_namespace;     /* the inode of the one that `pid` is in, or 0 */
    uint64_t quota_ppm;         /* of a core: a CPU quota that has lately stopped it, or 0 */
    /* True time's events. */
    uint64_t utc_state_changes;
    uint64_t utc_source_changes;
    uint64_t pauses;
    uint64_t contradictions;
    uint64_t leap_seconds;
    uint8_t reserved[56];
    char reason[FASTCLOCK_REASON_BYTES];
};

/* A past epoch's realtime line. Cycles before step_from follow realtime_ns, and cycles from
 * step_to on follow stepped_realtime_ns. Both equal `cycles` in an epoch with no step. */
struct fastclock_record {
    uint64_t sequence; /* as in a slot */
    uint64_t mult;
    int64_t realtime_ns;
    int64_t stepped_realtime_ns;
    uint32_t cycles;
    uint32_t step_from;
    uint32_t step_to;
    uint32_t monotonic_tag; /* which past offset gives the monotonic base */
};

#define FASTCLOCK_PAST_OFFSETS 64

/* Realtime minus monotonic, as it was for the records. */
struct fastclock_past_offsets {
    uint64_t count; /* the newest is entry (count - 1) % FASTCLOCK_PAST_OFFSETS */
    int64_t offset_ns[FASTCLOCK_PAST_OFFSETS];
};

/* Why a bound's state is unknown. */
enum fastclock_doubt {
    FASTCLOCK_DOUBT_NONE,
    FASTCLOCK_DOUBT_UNSYNCHRONISED,
    FASTCLOCK_DOUBT_NO_BOUND,
    FASTCLOCK_DOUBT_AWAITS_UPDATE,
    FASTCLOCK_DOUBT_LEAP,
    FASTCLOCK_DOUBT_CONTRADICTED,
    FASTCLOCK_DOUBT_REFUSED,
    FASTCLOCK_DOUBT_NO_ANSWER,
    FASTCLOCK_DOUBT_NOT_FOLLOWED,
    FASTCLOCK_DOUBT_OFF,
    FASTCLOCK_DOUBT_NO_GRANDMASTER,
    FASTCLOCK_DOUBT_NOT_LOCKED,
    FASTCLOCK_DOUBT_CLOCK_CLASS,
    FASTCLOCK_DOUBT_CLOCK_ACCURACY,
    FASTCLOCK_DOUBT_TIMESCALE,
    FASTCLOCK_DOUBT_NOT_TRACEABLE,
    FASTCLOCK_DOUBT_UTC_OFFSET,
    FASTCLOCK_DOUBT_WHICH_CLOCK,
    FASTCLOCK_DOUBT_DEVICE_UNREADABLE,
    FASTCLOCK_DOUBT_DEVICE_REFUSED,
    FASTCLOCK_DOUBT_NO_WITNESS,
    FASTCLOCK_DOUBT_PTP4L_SILENT,
    FASTCLOCK_DOUBT_DEVICE_MISSING,
    /* These are found only in the ring of errors. */
    FASTCLOCK_DOUBT_STEP,
    FASTCLOCK_DOUBT_PAUSE,
    FASTCLOCK_DOUBT_UNCONFIRMED
};

/* Whom the daemon asks for measurements of UTC. */
enum fastclock_time_source {
    FASTCLOCK_TIME_SOURCE_NONE,
    FASTCLOCK_TIME_SOURCE_CHRONY,
    FASTCLOCK_TIME_SOURCE_TIMESYNCD,
    FASTCLOCK_TIME_SOURCE_KERNEL,
    FASTCLOCK_TIME_SOURCE_OFF,
    FASTCLOCK_TIME_SOURCE_PTP4L,
    FASTCLOCK_TIME_SOURCE_PHC
};

/* The grandmaster or the hardware clock that the daemon hears, for people. Zeros if there is none.
 */
struct fastclock_reference {
    uint8_t source; /* an enum fastclock_time_source */
    uint8_t doubt;  /* why it gives no measurement, if it does not */
    uint8_t clock_class;
    uint8_t clock_accuracy; /* as IEEE 1588 encodes it */
    uint32_t steps_removed;
    char name[40]; /* the grandmaster's identity, or the device's name for its clock */
};

/* Two lines between which UTC lies: along the counter, and again along CLOCK_MONOTONIC_RAW for a
 * process that does not read the counter. Zeros mean unknown. */
struct fastclock_bound {
    uint64_t cycle_begin;
    uint64_t cycles; /* how long this form lasts; 0 if there is none */
    int64_t cycle_earliest_ns;
    int64_t cycle_latest_ns;
    uint64_t earliest_mult;
    uint64_t latest_mult;
    uint32_t state; /* an enum fastclock_sync */
    uint32_t doubt;
    uint64_t reserved_by_counter;

    int64_t raw_ns;
    uint64_t life_ns;
    int64_t earliest_ns;
    int64_t latest_ns;
    uint64_t earliest_rate; /* nanoseconds for one of raw's, times 2^32 */
    uint64_t latest_rate;
    int64_t realtime_offset_ns; /* this form holds only while the kernel's is the same */
    uint64_t reserved_by_raw;
};

struct fastclock_truth {
    uint64_t sequence; /* bounds[sequence % 2] is the present one; the daemon writes the other */
    uint64_t source;   /* an enum fastclock_time_source */
    struct fastclock_reference reference;
    struct fastclock_bound bounds[2];
};

#define FASTCLOCK_ERROR_ENTRIES 180

/* How far realtime could be from UTC in each of the last seconds. docs/segment.md has the entries'
 * format. */
struct fastclock_error_ring {
    uint64_t sequence;   /* twice the number of entries so far; odd while one is being added */
    int64_t next_second; /* of realtime: the one that follows the newest entry */
    /* The last stretch that was withdrawn, for a reader that has fallen behind the entries. */
    int64_t withdrawn_second;
    uint32_t withdrawn_seconds;
    uint32_t withdrawn_doubt;
    uint64_t reference_number; /* counts the changes of the name in fastclock_reference */
    uint32_t entries[FASTCLOCK_ERROR_ENTRIES];
};

#define FASTCLOCK_DAEMON_WORDS 48

/* The first page. The history's records follow it. */
struct fastclock_segment {
    uint64_t magic;
    uint32_t major;
    uint32_t minor;
    uint8_t boot_id[16];
    uint8_t reserved_identity[32];
    struct fastclock_timeline timeline;
    struct fastclock_slot ring[FASTCLOCK_RING_SLOTS];
    struct fastclock_coarse_line coarse;
    struct fastclock_report report;
    struct fastclock_truth truth;
    struct fastclock_past_offsets past_offsets;
    uint64_t daemon_memory[FASTCLOCK_DAEMON_WORDS]; /* for the next daemon alone */
    uint64_t more_daemon_memory[168];
    struct fastclock_error_ring errors;
};

#ifdef __cplusplus
#define FASTCLOCK_PIN(condition) static_assert(condition, "the segment's layout is ABI")
#else
#define FASTCLOCK_PIN(condition) _Static_assert(condition, "the segment's layout is ABI")
#endif
FASTCLOCK_PIN(sizeof(struct fastclock_slot) == 64);
FASTCLOCK_PIN(offsetof(struct fastclock_slot, cycle_last) == 8);
FASTCLOCK_PIN(offsetof(struct fastclock_slot, mult) == 16);
FASTCLOCK_PIN(offsetof(struct fastclock_slot, base_ns) == 24);
FASTCLOCK_PIN(offsetof(struct fastclock_coarse_line, time_ns) == 8);
FASTCLOCK_PIN(offsetof(struct fastclock_report, reason) == 192);
FASTCLOCK_PIN(sizeof(struct fastclock_record) == 48);
FASTCLOCK_PIN(offsetof(struct fastclock_segment, timeline) == 64);
FASTCLOCK_PIN(offsetof(struct fastclock_segment, ring) == 128);
FASTCLOCK_PIN(offsetof(struct fastclock_segment, coarse) == 256);
FASTCLOCK_PIN(offsetof(struct fastclock_segment, report) == 384);
FASTCLOCK_PIN(offsetof(struct fastclock_segment, truth) == 768);
FASTCLOCK_PIN(offsetof(struct fastclock_segment, past_offsets) == 1088);
FASTCLOCK_PIN(sizeof(struct fastclock_bound) == 128);
FASTCLOCK_PIN(sizeof(struct fastclock_segment) == 4096);
#undef FASTCLOCK_PIN

#endif
