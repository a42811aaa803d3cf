#include "dump.h"

#include <stdlib.h>

#include "common/slot.h"
#include "common/text.h"
#include "common/utc_text.h"
#include "ctl/command.h"
#include "ctl/output.h"
#include "observe.h"

static void put_clocks(json_object *object, const char *key, const int64_t *ns, int count)
{
    static const char *const names[FASTCLOCK_CLOCKS] = {"monotonic", "realtime", "boottime", "tai"};
    json_object *clocks = put_object(object, key);

    for (int clock = 0; clock < count; clock++)
        put_int(clocks, names[clock], ns[clock]);
}

static void put_report(json_object *object, const struct fastclock_report *report)
{
    char reason[FASTCLOCK_REASON_BYTES + 1] = "";

    memcpy(reason, report->reason, sizeof report->reason);
    put_int(object, "pid", report->pid);
    put_int(object, "cpu", report->cpu);
    put_int(object, "started_ns", report->started_ns);
    put_int(object, "heartbeat_ns", report->heartbeat_ns);
    put_uint(object, "steady_mult", report->steady_mult);
    put_text(object, "verdict", verdict_name(report->verdict));
    put_text(object, "reason", reason);
    put_bool(object, "counter_used", report->counter_used);
    put_bool(object, "uses_io_uring", report->uses_io_uring);
    put_bool(object, "kernel_call_is_slow", report->kernel_call_is_slow);
    put_events(object, report);
}

static void put_slot(json_object *object, const struct fastclock_slot *slot)
{
    struct fastclock_slot copy;

    put_text(object, "state",
             slot->sequence == 0      ? "empty"
             : slot_copy(slot, &copy) ? "published"
                                      : "damaged");
    put_uint(object, "sequence", slot->sequence);
    put_uint(object, "cycle_last", slot->cycle_last);
    put_uint(object, "mult", slot->mult);
    put_uint(object, "shift", slot->shift);
    put_uint(object, "error_ns", slot->error_ns);
    put_clocks(object, "base_ns", slot->base_ns, FASTCLOCK_CLOCKS);
}

static void put_bound(json_object *object, const struct fastclock_bound *bound)
{
    put_text(object, "state", sync_name((enum fastclock_sync)bound->state));
    put_uint(object, "doubt", bound->doubt);
    put_int(object, "raw_ns", bound->raw_ns);
    put_int(object, "earliest_ns", bound->earliest_ns);
    put_int(object, "latest_ns", bound->latest_ns);
    put_uint(object, "earliest_rate", bound->earliest_rate);
    put_uint(object, "latest_rate", bound->latest_rate);
    put_uint(object, "cycles", bound->cycles);
}

static json_object *describe(const struct fastclock_segment *segment)
{
    json_object *root = json_object_new_object();
    char boot_id[2 * sizeof segment->boot_id + 1];

    for (size_t i = 0; i < sizeof segment->boot_id; i++)
        snprintf(boot_id + 2 * i, 3, "%02x", segment->boot_id[i]);
    json_object *header = put_object(root, "header");
    put_uint(header, "major", segment->major);
    put_uint(header, "minor", segment->minor);
    put_text(header, "boot_id", boot_id);

    json_object *timeline = put_object(root, "timeline");
    put_int(timeline, "floor_ns", segment->timeline.floor_ns);
    put_uint(timeline, "history_capacity", segment->timeline.history_capacity);
    put_uint(timeline, "history_epoch_shift", segment->timeline.history_epoch_shift);
    put_clocks(timeline, "offset_ns", segment->timeline.offset_ns, FASTCLOCK_CLOCKS);

    json_object *coarse = put_object(root, "coarse");
    put_uint(coarse, "owner", segment->coarse.owner);
    put_int(coarse, "interval_ns", segment->coarse.interval_ns);
    put_clocks(coarse, "time_ns", segment->coarse.time_ns, COUNT_OF(segment->coarse.time_ns));

    put_report(put_object(root, "report"), &segment->report);
    put_bound(put_object(root, "bound"), &segment->truth.bounds[segment->truth.sequence % 2]);
    json_object *slots = put_array(root, "slots");
    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
        put_slot(append_object(slots), &segment->ring[i]);
    return root;
}

/* People get the same tree as an outline. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as describe() builds
static void print_outline(json_object *object, int indent, FILE *stream)
{
    char text[1024];

    for (struct json_object_iterator entry = json_object_iter_begin(object),
                                     end = json_object_iter_end(object);
         !json_object_iter_equal(&entry, &end); json_object_iter_next(&entry)) {
        const char *key = json_object_iter_peek_name(&entry);
        json_object *value = json_object_iter_peek_value(&entry);

        if (json_object_is_type(value, json_type_array)) {
            for (size_t i = 0; i < json_object_array_length(value); i++) {
                fprintf(stream, "%*s%s[%zu]\n", indent, "", key, i);
                print_outline(json_object_array_get_idx(value, i), indent + 2, stream);
            }
        } else if (json_object_is_type(value, json_type_object)) {
            fprintf(stream, "%*s%s\n", indent, "", key);
            print_outline(value, indent + 2, stream);
        } else {
            fprintf(stream, "%*s%-*s %s\n", indent, "", 22 - indent, key,
                    printable_text(json_object_get_string(value), text, sizeof text));
        }
    }
}

void dump_segment(const struct fastclock_segment *segment, bool json, FILE *stream)
{
    json_object *root = describe(segment);

    if (json) {
        print_json(root, false, stream);
    } else {
        print_outline(root, 0, stream);
        json_object_put(root);
    }
}

static int run_dump(const struct arguments *arguments)
{
    const char *path = arguments->operands ? arguments->operands[0] : arguments->segment_path;
    struct fastclock_segment segment;

    if (arguments->operands && has_option(arguments, "segment"))
        refuse("unexpected argument '%s' (see --help)", path);
    const enum fastclock_reason reason = read_segment(path, &segment);
    if (reason != FASTCLOCK_REASON_FAST) {
        complain("cannot dump %s: %s", path, fastclock_reason_text(reason));
        return EXIT_FAILURE;
    }
    dump_segment(&segment, has_option(arguments, "json"), stdout);
    return EXIT_SUCCESS;
}

static const struct command_option dump_options[] = {
    JSON_OPTION,
    {0},
};

const struct command dump_command = {
    .name = "dump",
    .summary = "the header and every slot, of the segment or a copy",
    .operands = FILE_OPERAND,
    .operands_text = "[FILE]",
    .options = dump_options,
    .run = run_dump,
};
