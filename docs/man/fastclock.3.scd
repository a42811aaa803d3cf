fastclock(3)

# NAME

fastclock - the kernel's time at the cost of a counter read

# SYNOPSIS

Link with the flags from *pkg-config --cflags --libs fastclock-client*. For C++,
include *<fastclock.hpp>*.

```
#include <fastclock.h>

int64_t fastclock_realtime_ns(void);
int64_t fastclock_monotonic_ns(void);
int64_t fastclock_boottime_ns(void);
int64_t fastclock_tai_ns(void);
int64_t fastclock_monotonic_plain_ns(void);
int64_t fastclock_boottime_plain_ns(void);
int64_t fastclock_realtime_ordered_ns(void);
int64_t fastclock_monotonic_ordered_ns(void);
int64_t fastclock_boottime_ordered_ns(void);
int64_t fastclock_tai_ordered_ns(void);
int64_t fastclock_realtime_coarse_ns(void);
int64_t fastclock_monotonic_coarse_ns(void);
int fastclock_gettime(int clock_id, struct timespec *time);

enum fastclock_sync fastclock_true_time(
    struct fastclock_interval *interval);
bool fastclock_wait_until_past(int64_t realtime_ns,
    int64_t timeout_ns);

void fastclock_span_start(struct fastclock_span *span);
int64_t fastclock_span_elapsed_ns(const struct fastclock_span *span);
int64_t fastclock_span_lap(struct fastclock_span *span);
int64_t fastclock_ticks(void);
int64_t fastclock_ticks_ordered(void);
int64_t fastclock_ticks_to_ns(int64_t ticks);
int64_t fastclock_ns_to_ticks(int64_t ns);

void fastclock_snapshot_init(struct fastclock_snapshot *snapshot);
void fastclock_snapshot_refresh(struct fastclock_snapshot *snapshot);
int64_t fastclock_snapshot_realtime_ns(
    struct fastclock_snapshot *snapshot);
int64_t fastclock_snapshot_monotonic_ns(
    struct fastclock_snapshot *snapshot);

uint64_t fastclock_counter(void);
uint64_t fastclock_counter_ordered(void);
size_t fastclock_counter_to_realtime(const uint64_t *counters,
    int64_t *ns, size_t count);
size_t fastclock_counter_to_monotonic(const uint64_t *counters,
    int64_t *ns, size_t count);
int64_t fastclock_convert_realtime_ns(
    struct fastclock_converter *converter, uint64_t counter);
int64_t fastclock_convert_monotonic_ns(
    struct fastclock_converter *converter, uint64_t counter);
int64_t fastclock_counter_elapsed_ns(uint64_t start, uint64_t end);

bool fastclock_is_fast(void);
enum fastclock_source fastclock_status(
    struct fastclock_status_info *status);
const char *fastclock_reason_name(enum fastclock_reason reason);
const char *fastclock_reason_text(enum fastclock_reason reason);
enum fastclock_reason fastclock_attach(unsigned flags);
const char *fastclock_version(void);

#include <fastclock/embedded.h>

enum fastclock_reason fastclock_embed(void);
bool fastclock_is_embedded(void);

#include <fastclock/format.h>

size_t fastclock_format_rfc3339(struct fastclock_formatter *formatter,
    int64_t realtime_ns, char text[FASTCLOCK_RFC3339_BYTES]);
const char *fastclock_formatter_fault(
    const struct fastclock_formatter *formatter);

#include <fastclock/calibration.h>

size_t fastclock_save_calibration(struct fastclock_saver *saver,
    unsigned char block[FASTCLOCK_BLOCK_BYTES]);
struct fastclock_calibration *fastclock_calibration_new(void);
void fastclock_calibration_free(
    struct fastclock_calibration *calibration);
int fastclock_calibration_add_file(
    struct fastclock_calibration *calibration, const char *path);
int fastclock_calibration_add_bytes(
    struct fastclock_calibration *calibration,
    const void *bytes, size_t size);
const struct fastclock_run *fastclock_calibration_run(
    const struct fastclock_calibration *calibration, size_t number);
const struct fastclock_damage *fastclock_calibration_damage(
    const struct fastclock_calibration *calibration, size_t number);
bool fastclock_calibration_next_hole(
    struct fastclock_calibration *calibration,
    size_t number, struct fastclock_hole *hole);
bool fastclock_calibration_choose(
    struct fastclock_calibration *calibration, size_t number);
size_t fastclock_calibration_to_realtime(
    struct fastclock_calibration *calibration,
    const uint64_t *counters, int64_t *ns, size_t count);
size_t fastclock_calibration_to_monotonic(
    struct fastclock_calibration *calibration,
    const uint64_t *counters, int64_t *ns, size_t count);
int fastclock_calibration_read_error(
    const struct fastclock_calibration *calibration);

#include <fastclock/testing.h>

void fastclock_test_clock_start(int64_t realtime_ns,
    int64_t monotonic_ns);
void fastclock_test_clock_stop(void);
void fastclock_test_clock_advance(int64_t ns);
void fastclock_test_clock_step(int64_t ns);
void fastclock_test_clock_set_sync(enum fastclock_sync state,
    int64_t error_ns);
```

# DESCRIPTION

Times are *int64_t* nanoseconds. No call needs set-up, and with no daemon every
call answers from the kernel's clock. A process finds a daemon within 0.4 s of
its start, unless the segment's folder was missing at its first call. Calls are safe in threads, in signal handlers and after *fork*(2).
None is a cancellation point, and none changes *errno* unless it fails.
Every inline call is also a symbol of the library.

## The time

*fastclock_realtime_ns*(), *fastclock_tai_ns*(), *fastclock_monotonic_plain_ns*(), *fastclock_boottime_plain_ns*()
	From a plain counter read. Unlike that of *clock_gettime*(2), it can be a
	microsecond earlier than a time that another thread has just handed over, or
	than the end of work that waits for memory. Compare these within one thread.

*fastclock_monotonic_ns*(), *fastclock_boottime_ns*(), *fastclock_realtime_ordered_ns*(), *fastclock_tai_ordered_ns*()
	Ordered: not earlier than the instructions before them. These can time work,
	and be compared across threads and processes.

*fastclock_monotonic_ordered_ns*(), *fastclock_boottime_ordered_ns*()
	The same as the names without "ordered".

*fastclock_realtime_coarse_ns*(), *fastclock_monotonic_coarse_ns*()
	The coarse time that the daemon stores if *CoarseInterval=* is set, or else the kernel's.

*fastclock_gettime*()
	*clock_gettime*(2), ordered, for any clock id.

## True time

*fastclock_true_time*()
	Sets *earliest_ns* and *latest_ns*, between which UTC lies at a moment
	within the call. It is ordered, and never waits. It returns
	*FASTCLOCK_SYNC_SYNCHRONIZED*; *FASTCLOCK_SYNC_FREE_RUNNING* if the time
	daemon has lost its sources; or *FASTCLOCK_SYNC_UNKNOWN*, with
	0 to *INT64_MAX*. A new sample narrows the interval, so *latest_ns*
	can be smaller than in an earlier call.

*fastclock_wait_until_past*()
	A commit wait: true as soon as UTC is certainly later than that, or false
	at the timeout. It waits out an unknown state, and a signal does not end it.

## Text

*fastclock_format_rfc3339*()
	Writes any time as RFC 3339, with a zero byte
	after it, and returns the length. _text_ has room for
	*FASTCLOCK_RFC3339_BYTES*. A *struct fastclock_formatter* belongs to one
	thread, and zeros mean UTC and nine digits. Its *options.precision* may be
	*FASTCLOCK_NANOSECONDS*, *FASTCLOCK_MICROSECONDS*, *FASTCLOCK_MILLISECONDS* or
	*FASTCLOCK_SECONDS*. Its *options.offset_minutes* is east of UTC, from -1439
	to 1439, or *FASTCLOCK_LOCAL_ZONE*. A signal handler needs a formatter of its
	own, and must not use the local zone.

	The local zone comes from *localtime_r*(3), once for each second of text.
	After a change of _TZ_ and a call of *tzset*(3), a formatter keeps the old
	zone for the rest of that second. A new _/etc/localtime_ has no effect until
	the program calls *tzset*. A *fork* waits for our calls of *localtime_r*,
	so they never leave its lock held in a child. The program's own calls still can.

*fastclock_formatter_fault*()
	Null, or a sentence that names a bad option. With one, the call above gives
	an empty text and sets *errno* to *EINVAL*.

## Durations

*fastclock_span_start*(), *fastclock_span_elapsed_ns*()
	A *struct fastclock_span* has a wall-clock start, *start_realtime_ns*, and a
	duration that steps do not touch. *start_monotonic_ns* is the same instant.
	Both reads are ordered.

*fastclock_span_lap*()
	Returns the time elapsed, and starts the span again at that same instant.

*fastclock_ticks*(), *fastclock_ticks_ordered*(), *fastclock_ticks_to_ns*(), *fastclock_ns_to_ticks*()
	A stopwatch: subtract two readings and convert. Both forms are ordered, and the
	second also holds back the instructions after it. The unit never changes. A tick is not
	a cycle of the counter, so add a count of ticks only to *fastclock_ticks*().
	Added to *fastclock_counter*(), 100 ms of them end after about 40 ms.

## Snapshots

*fastclock_snapshot_init*(), *fastclock_snapshot_refresh*()
	Copy the clock's parameters into one thread's *struct fastclock_snapshot*.
	A snapshot that is 0.5 s old refreshes itself. It is no faster than a plain
	read and less exact, so new programs do not need it.

*fastclock_snapshot_realtime_ns*(), *fastclock_snapshot_monotonic_ns*()
	Read it, touching no shared memory. Its error is its age times any change
	of the kernel's rate, and it sees a step only when refreshed. Monotonic
	is ordered and never goes back. Realtime is plain, and goes back only after a step.

## Later conversion

*fastclock_counter*(), *fastclock_counter_ordered*()
	The raw counter: the value of *rdtsc* or *cntvct_el0*. The second is not
	earlier than the instructions before it.

*fastclock_counter_to_realtime*(), *fastclock_counter_to_monotonic*()
	Give each value the time that a live read gave it, and return how many they
	converted. A value that is too old, from a time with no daemon, or over two
	epochs in the future becomes *FASTCLOCK_UNKNOWN_NS*. The arrays may be the
	same one.

*fastclock_convert_realtime_ns*(), *fastclock_convert_monotonic_ns*()
	One value, inline. A *struct fastclock_converter* belongs to one thread, and
	starts as zeros. These give *FASTCLOCK_PENDING_NS* if a later try can
	succeed, and *FASTCLOCK_UNKNOWN_NS* if none can.

*fastclock_counter_elapsed_ns*()
	The monotonic time between two counter values, or *FASTCLOCK_UNKNOWN_NS*.
	Counter values are not ticks.

## Saved calibration

These are not for signal handlers, can
change *errno*, and may be cancellation points. One thread at a time may use a
saver or a calibration.

*fastclock_save_calibration*()
	Writes the next block, of at most *FASTCLOCK_BLOCK_BYTES*, and returns its
	length; or returns 0 once the history is saved up to now. A *struct
	fastclock_saver* starts as zeros, and *tolerance_ns* may be set.

*fastclock_calibration_new*(), *fastclock_calibration_free*()
	Make an empty one, or return null; and free it.

*fastclock_calibration_add_file*(), *fastclock_calibration_add_bytes*()
	Return 0 or an *errno* value: *EBADMSG* if there is no whole block, *ENOTSUP*
	for a newer format, *ESPIPE* for a pipe, *E2BIG* for too
	many runs. The bytes must stay in place until the calibration is freed.

*fastclock_calibration_run*(), *fastclock_calibration_damage*()
	Describe each run of the counter, and each place where a block is damaged.
	They count from 1, and return null past the last.

*fastclock_calibration_next_hole*()
	Move a *struct fastclock_hole*, which starts as zeros, to the next range of
	that run that no block converts. Returns false after the last.

*fastclock_calibration_to_realtime*(), *fastclock_calibration_to_monotonic*()
	As the batch calls above. A value that two runs reached becomes
	*FASTCLOCK_AMBIGUOUS_NS*, until *fastclock_calibration_choose*()
	has said which run the values are from.

*fastclock_calibration_read_error*()
	0; or an *errno* value, if the last of those two calls could not read a file,
	and so gave some values as unknown.

## The source

*fastclock_is_fast*()
	Whether a read now would come from the counter.

*fastclock_status*()
	Fills a *struct fastclock_status_info* with *source*, *reason*,
	*distance_ns*, *error_bound_ns*, *counter_hz* and *detail*, and returns the
	source. The bound holds during the call, and afterwards for as long as the
	kernel keeps its rate.

*fastclock_reason_name*(), *fastclock_reason_text*()
	A stable word, and a sentence.

*fastclock_attach*()
	Looks for the segment now, even where a read would not, and returns 0 or the reason why reads are
	not fast. After *FASTCLOCK_ATTACH_NO_RETRY*, no other call opens or maps a
	file. A flag that this library does not know gives
	*FASTCLOCK_REASON_UNKNOWN_FLAG*; the others are still obeyed.

*fastclock_embed*()
	Starts a thread that keeps this process's clock, unless it or the host's daemon
	is running. It does not wait, and returns 0 or the reason why reads will not be
	fast. It is not safe in a signal handler. Link *fastclock-embedded* for it.

*fastclock_is_embedded*()
	Whether such a thread keeps the clock: this process's own, or its parent's.

*fastclock_version*()
	The version of the library that is running, such as "0.5.0". The header's own
	is *FASTCLOCK_VERSION*. For *#if*, its numbers are *FASTCLOCK_VERSION_MAJOR*,
	*FASTCLOCK_VERSION_MINOR* and *FASTCLOCK_VERSION_PATCH*.

## A mock clock

While the clock is on, every read in the
process but the raw counter's gives the test's time, and a snapshot does from
its next refresh. Boottime then equals monotonic, and TAI realtime.

*fastclock_test_clock_start*(), *fastclock_test_clock_stop*()
	Turn it on, and off. Its time stands still between calls.

*fastclock_test_clock_advance*(), *fastclock_test_clock_step*()
	Let time pass on every clock; or move the wall clock alone, forwards or back.

*fastclock_test_clock_set_sync*()
	Give true time that state, and an interval of _error_ns_ on either side of
	realtime. It starts as synchronized, with no error. A commit wait does not sleep,
	but moves the clock to the wait's end or its timeout, whichever is first.

## C++

*fastclock::system_clock*, *fastclock::ordered_system_clock* and
*fastclock::steady_clock* meet the Clock requirements, and their time points are
the standard clocks' own. The first is a plain read, and the others are ordered.
*fastclock::span* has *start*(), *steady_start*(), *elapsed*() and *lap*().
*fastclock::make_scoped_span*(_report_) calls _report_(start, elapsed) when its
scope ends. *fastclock::scoped_test_clock* runs the mock clock for a scope, and
has *advance*(), *step*() and *set_sync*(). It nests, and starts at the present
if it is given *fastclock::at_present*. *fastclock::true_time*() and
*fastclock::wait_until_past*() work in time points. In *<fastclock/format.hpp>*,
*fastclock::rfc3339_formatter*(_precision_, _offset_) turns one into text; the
offset is a duration, or *fastclock::local_zone*.

# ENVIRONMENT

*FASTCLOCK_SEGMENT*
	The segment's path, read at the first call; _/run/fastclock/clock_ by
	default. Empty means never to attach. Setuid programs, and those with file
	capabilities, ignore it.

# SEE ALSO

*fastclockd*(8), *fastclockctl*(1), *clock_gettime*(2)
