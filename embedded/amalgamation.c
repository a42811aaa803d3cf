/* The whole embedded library as one file, which is how every build compiles it. Put the project's
 * root and include/ on the include path, and hide its symbols. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#endif

/* In a static link even a hidden name can clash with one of the program's. */
// NOLINTBEGIN(readability-identifier-naming)
#define calibrator_configure fastclock_embedded_calibrator_configure
#define calibrator_has_live_slot fastclock_embedded_calibrator_has_live_slot
#define calibrator_run fastclock_embedded_calibrator_run
#define calibrator_start fastclock_embedded_calibrator_start
#define commit_before fastclock_embedded_commit_before
#define commit_prepare fastclock_embedded_commit_prepare
#define history_begin_step fastclock_embedded_history_begin_step
#define history_bridge fastclock_embedded_history_bridge
#define history_clear fastclock_embedded_history_clear
#define history_end_step fastclock_embedded_history_end_step
#define history_grow fastclock_embedded_history_grow
#define history_record fastclock_embedded_history_record
#define history_record_if_missing fastclock_embedded_history_record_if_missing
#define host_clock_ns fastclock_embedded_host_clock_ns
#define host_counter fastclock_embedded_host_counter
#define jump_detected fastclock_embedded_jump_detected
#define publisher_free_at fastclock_embedded_publisher_free_at
#define publisher_inherit fastclock_embedded_publisher_inherit
#define publisher_newest fastclock_embedded_publisher_newest
#define publisher_publish fastclock_embedded_publisher_publish
#define publisher_ring_is_stale fastclock_embedded_publisher_ring_is_stale
#define publisher_set_offsets fastclock_embedded_publisher_set_offsets
#define publisher_stop_ticking fastclock_embedded_publisher_stop_ticking
#define publisher_tick fastclock_embedded_publisher_tick
#define publisher_withdraw fastclock_embedded_publisher_withdraw
#define sample_clock fastclock_embedded_sample_clock
#define sample_is_usable fastclock_embedded_sample_is_usable
#define sample_offsets fastclock_embedded_sample_offsets
#define servo_add fastclock_embedded_servo_add
#define servo_is_locked fastclock_embedded_servo_is_locked
#define servo_predict_ns fastclock_embedded_servo_predict_ns
#define servo_steady_mult fastclock_embedded_servo_steady_mult
#define servo_steer fastclock_embedded_servo_steer
// NOLINTEND(readability-identifier-naming)

// NOLINTBEGIN(bugprone-suspicious-include)
#include "daemon/core/calibrator.c"
#include "daemon/core/commit.c"
#include "daemon/core/history.c"
#include "daemon/core/jump_detector.c"
#include "daemon/core/publisher.c"
#include "daemon/core/sampler.c"
#include "daemon/core/servo.c"
#include "embed.c"
#include "thread.c"
// NOLINTEND(bugprone-suspicious-include)
