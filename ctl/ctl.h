/* fastclockctl: what its subcommands share. */
#ifndef FASTCLOCKCTL_H
#define FASTCLOCKCTL_H

#include <fastclock/calibration.h>
#include <json.h>
#include <stdio.h>

#include "common/ns.h"

#define EXIT_USAGE 2
#define MOST_CALIBRATION_PATHS 256

struct request {
    const char *segment_path;
    bool json;
    int64_t interval_ns;     /* watch */
    long count;              /* watch; 0 for no end */
    const char *output_path; /* metrics, record, run */
    int64_t width_ns;        /* wait-sync */
    int64_t timeout_ns;      /* wait-sync */
    const char *reads;       /* run */
    char **program;          /* run */
    bool report, quiet;      /* run */

    /* record */
    int64_t tolerance_ns;
    int64_t max_bytes; /* 0 for no rotation */
    long keep;
    bool once;

    /* convert */
    const char *calibration_paths[MOST_CALIBRATION_PATHS];
    size_t calibration_count;
    const char *input_path;
    long run; /* 0 for any */
    bool monotonic, rfc3339, list;
};

typedef int command_function(const struct request *request);

/* arguments.c: exits after wrong usage, --help or --version. */
command_function *parse_arguments(int argc, char **argv, struct request *request);

/* Each returns the exit status. */
int command_status(const struct request *request);
int command_dump(const struct request *request);
int command_watch(const struct request *request);
int command_check(const struct request *request);
int command_clocks(const struct request *request);
int command_metrics(const struct request *request);
int command_run(const struct request *request);
int command_wait_sync(const struct request *request);
int command_clients(const struct request *request);
int command_record(const struct request *request);
int command_convert(const struct request *request);

/* calibration.c */
#define RFC3339_BYTES 40
const char *rfc3339_text(int64_t ns, char out[RFC3339_BYTES]);
const char *calibration_error_text(int error);
/* Names each damaged place on standard error. Null, with the cause said, if it fails. */
struct fastclock_calibration *load_calibration(const struct request *request);
void print_runs(const struct fastclock_calibration *calibration, FILE *stream);
void print_runs_as_json(const struct fastclock_calibration *calibration, FILE *stream);

/* utc.c: true time as a client gets it. */
struct doubt {
    const char *name;
    const char *text;
    const char *advice;
};

struct utc {
    enum fastclock_sync state;
    struct fastclock_interval interval;
    int64_t width_ns;
    int64_t error_ns;          /* the most that the realtime which clients read is from UTC */
    const struct doubt *doubt; /* why, if the state is unknown */
};

void observe_utc(const struct fastclock_segment *segment, struct utc *utc);
const char *sync_name(enum fastclock_sync state);
const char *utc_text(const struct utc *utc, char *out, size_t size);
void put_utc(json_object *object, const struct utc *utc);

/* observe.c: the clock as a client gets it, and the daemon's report beside it. */
struct observation {
    struct fastclock_status_info status;
    struct utc utc;
    bool has_segment;
    bool from_other_boot;
    struct fastclock_segment segment; /* zeros without one */
    bool daemon_running;
    int64_t daemon_age_ns;
    int64_t epoch_ns; /* 0 with an empty ring */
};

void observe(const char *segment_path, struct observation *observation);

/* A copy of the file's first page. Returns FASTCLOCK_REASON_FAST, or why it is no segment. */
enum fastclock_reason read_segment(const char *path, struct fastclock_segment *segment);

/* Why clients are fast or not, after waiting out an epoch that a running daemon has missed. */
enum fastclock_reason settled_reason(void);

const char *verdict_name(uint32_t verdict);

/* dump.c, apart from its file so that it can be fuzzed */
void dump_segment(const struct fastclock_segment *segment, bool json, FILE *stream);

/* output.c */
enum colour {
    PLAIN = 0,
    BOLD = 1,
    RED = 31,
    GREEN = 32,
    YELLOW = 33
};

bool is_terminal(FILE *stream);
int terminal_columns(void);
/* To standard output, in colour only on a terminal. */
__attribute__((format(printf, 2, 3))) void print_in(enum colour colour, const char *format, ...);
/* Gives `status`, unless standard output could not be written. */
int finish(int status);
/* One line on standard error. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

void put_text(json_object *object, const char *key, const char *text);
void put_int(json_object *object, const char *key, int64_t value);
void put_uint(json_object *object, const char *key, uint64_t value);
void put_bool(json_object *object, const char *key, bool value);
void put_decimal(json_object *object, const char *key, double value);
void put_null(json_object *object, const char *key);
json_object *put_object(json_object *object, const char *key);
json_object *put_array(json_object *object, const char *key);
json_object *append_object(json_object *array);
void put_events(json_object *object, const struct fastclock_report *report);
/* Prints it and frees it. */
void print_json(json_object *object, bool one_line, FILE *stream);

#endif
