/* An audit as text for people, and as JSON. */
#include <inttypes.h>

#include "audit.h"
#include "common/text.h"
#include "ctl/output.h"

const char *kind_name(enum second_kind kind)
{
    static const char *const names[SECOND_KINDS] = {"within", "over", "unknown", "unrecorded"};

    return names[kind];
}

const char *verdict_text(const struct audit *audit, char out[VERDICT_BYTES])
{
    const int64_t all_s = audit->until_s - audit->since_s;
    char claim[32] = "a known distance";

    if (audit->limit_ns != NO_LIMIT)
        duration_text(audit->limit_ns, claim, sizeof claim);
    if (has_passed(audit))
        snprintf(out, VERDICT_BYTES, "PASS: the clock was within %s of UTC throughout", claim);
    else if (audit->seconds[WITHIN] == all_s)
        snprintf(out, VERDICT_BYTES,
                 "FAIL: a damaged row withdraws some time, and does not say which");
    else
        snprintf(out, VERDICT_BYTES,
                 "FAIL: %" PRId64 " of %" PRId64 " seconds are not shown to be within %s of UTC",
                 all_s - audit->seconds[WITHIN], all_s, claim);
    return out;
}

static void print_stretches(const struct audit *audit)
{
    char start[SECOND_TEXT_BYTES], error[32], reason[256];

    if (audit->stretch_count > 0)
        printf("\n%-20s %9s  %-10s  %11s  %s\n", "From", "Seconds", "Kind", "Worst error",
               "Reason");
    rewind(audit->stretches);
    for (struct stretch stretch; next_stretch(audit, &stretch);)
        printf("%s %9" PRId64 "  %-10s  %11s  %s\n", second_text(stretch.start_s, start),
               stretch.end_s - stretch.start_s, kind_name(stretch.kind),
               stretch.error_ns ? rounded_duration_text(stretch.error_ns, error, sizeof error)
                                : "-",
               printable_text(stretch.reason, reason, sizeof reason));
}

void print_audit(const struct audit *audit)
{
    char verdict[VERDICT_BYTES], since[SECOND_TEXT_BYTES], until[SECOND_TEXT_BYTES], text[1024];
    const char *label = "Sources:";

    print_in(has_passed(audit) ? GREEN : RED, "%s", verdict_text(audit, verdict));
    if (audit->worst_error_ns != 0)
        printf("\nWorst:     %s, at %s\n",
               rounded_duration_text(audit->worst_error_ns, text, sizeof text),
               second_text(audit->worst_at_s, since));
    else
        printf("\nWorst:     no error was known\n");
    printf("Period:    %s to %s; all times are UTC\n", second_text(audit->since_s, since),
           second_text(audit->until_s, until));
    printf("Host:      %s\nSeconds:  ",
           *audit->log.title.host ? printable_text(audit->log.title.host, text, sizeof text) : "-");
    for (enum second_kind kind = 0; kind < SECOND_KINDS; kind++)
        printf(" %" PRId64 " %s%s", audit->seconds[kind], kind_name(kind),
               kind + 1 < SECOND_KINDS ? "," : "\n");
    for (size_t i = 1; i < audit->log.names.count; i++) {
        if (audit->source_seconds[i] == 0)
            continue;
        printf("%-10s %s, for %" PRId64 " s\n", label,
               printable_text(audit->log.names.texts[i], text, sizeof text),
               audit->source_seconds[i]);
        label = "";
    }
    if (audit->log.damaged_rows > 0)
        printf("Damaged:   %" PRId64 " of the rows\n", audit->log.damaged_rows);
    print_stretches(audit);
}

static void put_error(json_object *object, const char *key, int64_t error_ns)
{
    if (error_ns != 0 && error_ns != NO_LIMIT)
        put_int(object, key, error_ns);
    else
        put_null(object, key);
}

static json_object *describe_summary(const struct audit *audit)
{
    json_object *root = json_object_new_object();
    char time[SECOND_TEXT_BYTES];

    put_bool(root, "within_limit", has_passed(audit));
    put_error(root, "limit_ns", audit->limit_ns);
    put_error(root, "worst_error_ns", audit->worst_error_ns);
    if (audit->worst_error_ns != 0)
        put_text(root, "worst_at", second_text(audit->worst_at_s, time));
    else
        put_null(root, "worst_at");
    put_text(root, "since", second_text(audit->since_s, time));
    put_text(root, "until", second_text(audit->until_s, time));
    put_text(root, "host", audit->log.title.host);
    put_int(root, "damaged_rows", audit->log.damaged_rows);

    json_object *seconds = put_object(root, "seconds"), *sources = put_array(root, "sources");
    for (enum second_kind kind = 0; kind < SECOND_KINDS; kind++)
        put_int(seconds, kind_name(kind), audit->seconds[kind]);
    for (size_t i = 1; i < audit->log.names.count; i++) {
        if (audit->source_seconds[i] == 0)
            continue;

        json_object *source = append_object(sources);
        put_text(source, "name", audit->log.names.texts[i]);
        put_int(source, "seconds", audit->source_seconds[i]);
    }
    return root;
}

/* The stretches are printed one at a time, in place of the summary's closing brace. */
void print_audit_json(const struct audit *audit)
{
    json_object *summary = describe_summary(audit);
    const char *text =
        json_object_to_json_string_ext(summary, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                    JSON_C_TO_STRING_NOSLASHESCAPE);
    char time[SECOND_TEXT_BYTES];
    const char *comma = "";

    printf("%.*s,\n  \"stretches\": [", (int)(strrchr(text, '\n') - text), text);
    json_object_put(summary);
    rewind(audit->stretches);
    for (struct stretch stretch; next_stretch(audit, &stretch); comma = ",") {
        json_object *object = json_object_new_object();
        put_text(object, "start", second_text(stretch.start_s, time));
        put_text(object, "end", second_text(stretch.end_s, time));
        put_int(object, "seconds", stretch.end_s - stretch.start_s);
        put_text(object, "kind", kind_name(stretch.kind));
        put_text(object, "reason", stretch.reason);
        put_error(object, "worst_error_ns", stretch.error_ns);
        printf("%s\n    %s", comma,
               json_object_to_json_string_ext(object, JSON_C_TO_STRING_SPACED));
        json_object_put(object);
    }
    printf("%s]\n}\n", *comma ? "\n  " : "");
}
