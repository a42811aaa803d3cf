/* The reader, and then a new daemon, over a segment with any damage. The input is laid over a live
 * segment by exclusive or, so that short inputs stay close to one that clients would trust. */
#include "client/convert/convert.h"
#include "client/core/fine.h"
#include "client/core/reader.h"
#include "common/segment_check.h"
#include "common/slot.h"
#include "daemon/counter_check.h"
#include "daemon/main_loop.h"
#include "fuzz.h"
#include "machine.h"
#include "process.h"

#define CAPACITY 8
#define USED_BYTES offsetof(struct fastclock_segment, more_daemon_memory)
#define EPOCH_NS (16 * NS_PER_MS)

static void run_daemon(int wakes)
{
    struct mailbox mailbox = {.parameters = {.segment = machine.segment,
                                             .first_capacity = CAPACITY,
                                             .pid = 1,
                                             .tick_owner = 1,
                                             .tick_ns = EPOCH_NS,
                                             .longest_epoch_ns = EPOCH_NS}};
    struct main_loop loop = {0};
    struct counter_check check = {0};

    memcpy(mailbox.parameters.boot_id, machine.segment->boot_id, sizeof mailbox.parameters.boot_id);
    while (wakes-- > 0) {
        mailbox.has_parameters =
            counter_check_run(&check, POLICY_AUTO, loop.jumps, &mailbox.parameters);
        const int64_t sleep_ns = main_loop_iterate(&loop, &mailbox, &(struct wake_info){0}).due_ns -
                                 true_ns(FASTCLOCK_MONOTONIC);
        require(sleep_ns <= LONGEST_SLEEP_NS);
        machine.now_ns += later_of(sleep_ns, 0);
    }
}

static void use_every_call(struct process *process)
{
    struct reader *reader = process_reader(process);
    bool hit;
    const uint64_t counters[] = {true_counter(), true_counter() - 40000000, 0, UINT64_MAX};
    struct fastclock_status_info status;
    struct fastclock_snapshot snapshot = {0};
    int64_t ns[COUNT_OF(counters)];

    for (enum fastclock_clock clock = 0; clock < FASTCLOCK_CLOCKS; clock++)
        process_ns(process, clock, &hit);
    const int64_t ahead_ns = ns_minus(reader_ns(reader, reader->window, FASTCLOCK_MONOTONIC),
                                      true_ns(FASTCLOCK_MONOTONIC));
    require(ahead_ns >= -FURTHEST_AHEAD_NS * 5 && ahead_ns <= FURTHEST_AHEAD_NS);
    process_coarse_ns(process, FASTCLOCK_MONOTONIC, &hit);
    process_coarse_ns(process, FASTCLOCK_REALTIME, &hit);
    fastclock_reader_refresh(reader, &snapshot);
    fastclock_snapshot_advance(&snapshot, true_counter());
    fastclock_reader_convert(reader, FASTCLOCK_REALTIME, counters, ns, COUNT_OF(counters));
    fastclock_window_true_time(reader->window, &(struct fastclock_interval){0});
    fastclock_reader_true_time(reader, &(struct fastclock_interval){0});
    fastclock_reader_status(reader, &status);
    require(memchr(status.detail, '\0', sizeof status.detail));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct process attached, newcomer;

    process_start(&attached);
    process_start(&newcomer);
    machine_reset(2600000000, UINT64_C(1) << 40, 400 * NS_PER_S, 0, 1);
    machine_create_segment(CAPACITY);
    run_daemon(8);
    use_every_call(&attached);
    require(attached.window.gate & GATE_RING);

    uint8_t *bytes = (uint8_t *)machine.segment;
    for (size_t i = 0; i < size && i < USED_BYTES + CAPACITY * sizeof(struct fastclock_record); i++)
        bytes[i < USED_BYTES ? i : i - USED_BYTES + sizeof *machine.segment] ^= data[i];

    const bool accepted =
        segment_check(machine.segment, segment_bytes(CAPACITY)) == FASTCLOCK_REASON_FAST;
    for (int round = 0; round < 3; round++, machine.now_ns += EPOCH_NS) {
        use_every_call(&attached);
        if (accepted)
            use_every_call(&newcomer);
    }
    if (accepted) {
        run_daemon(6);
        use_every_call(&attached);
    }
    return 0;
}
