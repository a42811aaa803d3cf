/* The C library, as the crate carries it. Its own names are hidden, so that it never mixes with
 * another copy in the process. The crate uses these instead, which a Rust dylib can export. */
#define FASTCLOCK_EXPORT
#include "client/amalgamation.c" // NOLINT(bugprone-suspicious-include)

/* build.rs renames each symbol by a macro, so the names are written out in full. */
#define TEXT_OF(name) #name
#define FOR_RUST(ours, theirs) \
    extern __typeof__(ours)(theirs) __attribute__((alias(TEXT_OF(ours)), visibility("protected")))

FOR_RUST(fastclock_attach, fastclock_rust_attach);
FOR_RUST(fastclock_is_fast, fastclock_rust_is_fast);
FOR_RUST(fastclock_local_offset_minutes, fastclock_rust_local_offset_minutes);
FOR_RUST(fastclock_missed_monotonic_coarse_ns, fastclock_rust_missed_monotonic_coarse_ns);
FOR_RUST(fastclock_missed_ns, fastclock_rust_missed_ns);
FOR_RUST(fastclock_missed_realtime_coarse_ns, fastclock_rust_missed_realtime_coarse_ns);
FOR_RUST(fastclock_missed_true_time, fastclock_rust_missed_true_time);
FOR_RUST(fastclock_process_window, fastclock_rust_process_window);
FOR_RUST(fastclock_reason_name, fastclock_rust_reason_name);
FOR_RUST(fastclock_reason_text, fastclock_rust_reason_text);
FOR_RUST(fastclock_status, fastclock_rust_status);
FOR_RUST(fastclock_wait_until_past, fastclock_rust_wait_until_past);

/* While a test drives a clock, every read must reach the crate's own check for one. Those of other
 * threads then go on to the real time. */
__attribute__((visibility("protected"))) void fastclock_rust_close_fast_path(bool is_closed);

void fastclock_rust_close_fast_path(bool is_closed)
{
    FASTCLOCK_STORE(own->test_is_elsewhere, true);
    fastclock_set_test_clock(own, is_closed);
}

#define IN_WINDOW(field) offsetof(struct fastclock_window, field)
#define IN_SEGMENT(field) IN_WINDOW(page.segment.field)
#define IN_STATUS(field) offsetof(struct fastclock_status_info, field)

/* The crate's test holds its own copy of the layout to these. */
const uint64_t fastclock_rust_layout[] = {
    IN_SEGMENT(ring[1].sequence),
    IN_SEGMENT(ring[1].cycle_last),
    IN_SEGMENT(ring[1].mult),
    IN_SEGMENT(ring[1].base_ns),
    IN_SEGMENT(coarse.owner),
    IN_SEGMENT(coarse.time_ns),
    IN_SEGMENT(truth.sequence),
    IN_SEGMENT(truth.bounds[1].cycle_begin),
    IN_SEGMENT(truth.bounds[1].cycles),
    IN_SEGMENT(truth.bounds[1].cycle_latest_ns),
    IN_SEGMENT(truth.bounds[1].latest_mult),
    IN_SEGMENT(truth.bounds[1].state),
    IN_WINDOW(gate),
    IN_WINDOW(lease_ns),
    IN_STATUS(reason),
    IN_STATUS(distance_ns),
    IN_STATUS(error_bound_ns),
    IN_STATUS(counter_hz),
    IN_STATUS(detail),
    sizeof(struct fastclock_status_info),
    FASTCLOCK_GATE_TICK,
    FASTCLOCK_OWNER_ALIVE,
    FASTCLOCK_LEASE_NS,
    FASTCLOCK_REALTIME,
};
