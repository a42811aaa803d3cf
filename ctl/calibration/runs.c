#include "runs.h"

#include <inttypes.h>
#include <systemd/sd-id128.h>

#include "common/text.h"
#include "ctl/json_output.h"
#include "ctl/output.h"

static const char *boot_text(const struct fastclock_run *run, char out[SD_ID128_STRING_MAX])
{
    sd_id128_t boot;

    memcpy(boot.bytes, run->boot_id, sizeof boot.bytes);
    return sd_id128_to_string(boot, out);
}

void print_runs(struct fastclock_calibration *calibration, bool with_holes, FILE *stream)
{
    const struct fastclock_run *run;
    char host[4 * sizeof run->host], boot[SD_ID128_STRING_MAX];
    char from[FASTCLOCK_RFC3339_BYTES], to[FASTCLOCK_RFC3339_BYTES];

    for (size_t i = 1; (run = fastclock_calibration_run(calibration, i)); i++) {
        fprintf(stream,
                "run %zu: %s to %s on %s\n  boot %s, counter %" PRIu64 " to %" PRIu64
                ", within %" PRIu64 " ns\n",
                i, rfc3339_text(run->first_realtime_ns, FASTCLOCK_NANOSECONDS, from),
                rfc3339_text(run->end_realtime_ns, FASTCLOCK_NANOSECONDS, to),
                printable_text(run->host, host, sizeof host), boot_text(run, boot),
                run->first_counter, run->end_counter, run->tolerance_ns);
        for (struct fastclock_hole hole = {0};
             with_holes && fastclock_calibration_next_hole(calibration, i, &hole);)
            fprintf(stream, "  hole from %s to %s, counter %" PRIu64 " to %" PRIu64 "\n",
                    rfc3339_text(hole.first_realtime_ns, FASTCLOCK_NANOSECONDS, from),
                    rfc3339_text(hole.end_realtime_ns, FASTCLOCK_NANOSECONDS, to),
                    hole.first_counter, hole.end_counter);
    }
}

void print_runs_as_json(struct fastclock_calibration *calibration, FILE *stream)
{
    json_object *root = json_object_new_object(), *runs = put_array(root, "runs");
    const struct fastclock_run *run;
    char boot[SD_ID128_STRING_MAX];

    for (size_t i = 1; (run = fastclock_calibration_run(calibration, i)); i++) {
        json_object *entry = append_object(runs);
        put_uint(entry, "run", i);
        put_text(entry, "host", run->host);
        put_text(entry, "boot_id", boot_text(run, boot));
        put_uint(entry, "first_counter", run->first_counter);
        put_uint(entry, "end_counter", run->end_counter);
        put_int(entry, "first_realtime_ns", run->first_realtime_ns);
        put_int(entry, "end_realtime_ns", run->end_realtime_ns);
        put_uint(entry, "tolerance_ns", run->tolerance_ns);

        json_object *holes = put_array(entry, "holes");
        for (struct fastclock_hole hole = {0};
             fastclock_calibration_next_hole(calibration, i, &hole);) {
            json_object *item = append_object(holes);
            put_uint(item, "first_counter", hole.first_counter);
            put_uint(item, "end_counter", hole.end_counter);
            put_int(item, "first_realtime_ns", hole.first_realtime_ns);
            put_int(item, "end_realtime_ns", hole.end_realtime_ns);
        }
    }
    print_json(root, false, stream);
}
